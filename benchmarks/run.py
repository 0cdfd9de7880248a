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
from typing import Annotated

import psutil
import pyarrow.dataset
import typer

from morphray.pipeline.job.statistics import Summary
from morphray.pipeline.runtime.session import usable_cpus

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


def write_sample(output: Path, step: int, path: Path) -> int:
    """Save every `step`th document, and return their number of words as morphray counts them."""
    dataset = pyarrow.dataset.dataset(output)
    sample = dataset.take(list(range(0, dataset.count_rows(), step)), columns=["text", "sentences"])
    path.write_text(json.dumps(sample["text"].to_pylist()))
    return len(sample["sentences"].combine_chunks().flatten().field("words").flatten())


def time_peer(peer: str, python: str, sample: Path) -> float:
    name, *model = peer.split("=", 1)
    command = [python, Path(__file__).with_name("peers.py"), name, sample, *model]
    return float(subprocess.check_output(command, env=os.environ | ONE_THREAD))


def main(
    corpus: str,
    lang: Annotated[str, typer.Option()],
    peer: Annotated[list[str] | None, typer.Option(help="estnltk, spacy or udpipe=MODEL.")] = None,
    peer_python: Annotated[str, typer.Option(help="An interpreter that has the peers.")] = sys.executable,
    peer_words: Annotated[int, typer.Option(help="The size of the even sample that peers get.")] = 150_000,
) -> None:
    with tempfile.TemporaryDirectory() as folder:
        output, sample = Path(folder, "output"), Path(folder, "sample.json")
        seconds, peak = run_job(corpus, lang, output)
        summary = Summary.model_validate_json((output / "_SUCCESS").read_bytes())
        words, stages, cores = summary.total.words, summary.total.cpu_seconds, usable_cpus()
        whole, running = words / seconds, words / (summary.seconds - summary.startup_seconds)
        print(
            f"{words:,} words in {seconds:.1f} s on {cores} cores; start-up {summary.startup_seconds:.1f} s"
        )
        print(f"words a second: {whole:,.0f} for the whole job, {running:,.0f} once running")
        print(
            f"peak memory {peak / 1e9:.2f} GB; output {summary.total.output_bytes / words:.1f} bytes a word"
        )
        for stage, spent in stages.items():
            print(f"  {stage:<8}{spent / sum(stages.values()):4.0%}{spent / words * 1e6:6.1f} µs a word")
        for name in peer or []:
            rate = write_sample(output, max(words // peer_words, 1), sample) / time_peer(
                name, peer_python, sample
            )
            ratios = f"whole job {whole / cores / rate:.1f}x, once running {running / cores / rate:.1f}x"
            print(f"{name}: {rate:,.0f} words a second on one core; against {cores} such cores: {ratios}")


if __name__ == "__main__":
    typer.run(main)
