"""Run the whole job and its peers on the same text, one after the other. The machine must be idle.

python benchmarks/run.py corpus.jsonl.xz --lang et --peer estnltk
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any

import psutil
import pyarrow.dataset
import typer

from morphray.models import store
from morphray.models.config import ModelConfig
from morphray.models.data import conllu
from morphray.models.data.conllu import FORM, LEMMA, UPOS
from morphray.pipeline import Annotator
from morphray.pipeline.output.statistics import JobSummary
from morphray.pipeline.runtime.session import usable_cpus

HERE = Path(__file__).parent
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
SECONDS_BETWEEN_SAMPLES = 3


def run_job(corpus: str, lang: str, output: Path) -> tuple[float, int]:
    """The seconds from start to exit, and the peak bytes of all processes, counting shared pages once."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "morphray.jobs.annotate", corpus, "--output", output, "--lang", lang]
    job = psutil.Popen(command, stdout=subprocess.DEVNULL)
    peak = 0
    while job.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(p.memory_full_info().pss for p in [job, *job.children(recursive=True)]))
        with suppress(psutil.TimeoutExpired):
            job.wait(SECONDS_BETWEEN_SAMPLES)
    if job.returncode:
        raise SystemExit("the job failed")
    return time.perf_counter() - started, peak


def sample(output: Path, step: int) -> tuple[list[str], int]:
    """Every `step`th document, and their number of words as morphray counts them."""
    dataset = pyarrow.dataset.dataset(output)
    rows = dataset.take(list(range(0, dataset.count_rows(), step)), columns=["text", "sentences"])
    return rows["text"].to_pylist(), len(
        rows["sentences"].combine_chunks().flatten().field("words").flatten()
    )


def run_peer(peer: str, python: str, request: dict[str, Any]) -> Any:
    command = [python, HERE / "peers.py", *peer.split("=", 1)]
    reply = subprocess.check_output(command, input=json.dumps(request).encode(), env=os.environ | ONE_THREAD)
    return json.loads(reply)


def accuracy(gold: list[conllu.ConlluSentence], labels: list[tuple[str | None, str]], marks: str) -> str:
    """Lemmas are compared without their marks, and any lemma does for punctuation."""
    pairs = list(zip((row for sentence in gold for row in sentence.words), labels, strict=True))
    plain = str.maketrans("", "", marks)
    upos = fmean(row[UPOS] == tag for row, (tag, _) in pairs)
    lemmas = fmean(
        row[UPOS] == "PUNCT" or row[LEMMA].translate(plain) == lemma.translate(plain)
        for row, (_, lemma) in pairs
    )
    return f"  on gold tokens: lemmas {lemmas:.2%}" + (f", UPOS {upos:.2%}" if upos else "")


def main(
    corpus: str,
    lang: Annotated[str, typer.Option()],
    peer: Annotated[list[str] | None, typer.Option(help="estnltk, spacy or udpipe=MODEL.")] = None,
    peer_python: Annotated[str, typer.Option(help="An interpreter that has the peers.")] = sys.executable,
    peer_words: Annotated[int, typer.Option(help="The size of the even sample that peers get.")] = 150_000,
    gold: Annotated[str | None, typer.Option(help="A CoNLL-U file on which to score all systems.")] = None,
    plain: Annotated[bool, typer.Option("--plain", help="Also run the stages without Ray.")] = False,
) -> None:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "output")
        seconds, peak = run_job(corpus, lang, output)
        summary = JobSummary.model_validate_json((output / "_SUCCESS").read_bytes())
        words, stages, cores = summary.total.words, summary.total.cpu_seconds, usable_cpus()
        texts, n_sampled = sample(output, max(words // peer_words, 1)) if peer else ([], 0)

    whole, running = words / seconds, words / (summary.seconds - summary.startup_seconds)
    print(f"{words:,} words in {seconds:.1f} s on {cores} cores; start-up {summary.startup_seconds:.1f} s")
    print(f"words a second: {whole:,.0f} for the whole job, {running:,.0f} once running")
    print(f"peak memory {peak / 1e9:.2f} GB; output {summary.total.output_bytes / words:.1f} bytes a word")
    for stage, spent in stages.items():
        print(f"  {stage:<8}{spent / sum(stages.values()):4.0%}{spent / words * 1e6:6.1f} µs a word")
    if plain:
        command = [sys.executable, HERE / "plain.py", corpus, lang]
        rate = float(subprocess.check_output(command, env=os.environ | ONE_THREAD))
        print(
            f"plain processes: {rate:,.0f} words a second; Ray takes {rate / running - 1:+.0%} of their time"
        )

    treebank = list(conllu.read(gold)) if gold else []
    sentences = [[row[FORM] for row in sentence.words] for sentence in treebank]
    marks = ModelConfig.load(store.locate(lang)).lemmatizer.marks
    for name in peer or []:
        reply = run_peer(name, peer_python, {"texts": texts, "sentences": sentences})
        rate = n_sampled / reply["seconds"]
        ratios = f"whole job {whole / cores / rate:.1f}x, once running {running / cores / rate:.1f}x"
        print(f"{name}: {rate:,.0f} words a second on one core; against {cores} such cores: {ratios}")
        if gold:
            print(accuracy(treebank, reply["labels"], marks))
    if gold:
        labels = [
            (w["upos"], w["lemma_marked"]) for s in Annotator(lang).words(sentences) for w in s["words"]
        ]
        print(f"morphray:\n{accuracy(treebank, labels, marks)}")


if __name__ == "__main__":
    typer.run(main)
