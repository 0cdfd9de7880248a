"""From the counts to the page."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

import jinja2
import pyarrow as pa
import pyarrow.compute as pc
from markupsafe import Markup
from rich.filesize import decimal

from morphray.models import store
from morphray.models.data.tags import parse_feats
from morphray.pipeline.languages import language_codes, load_language
from morphray.pipeline.output.export.attributes import single_spaced
from morphray.pipeline.output.export.destination import write_beside
from morphray.pipeline.output.export.terminal import visible
from morphray.pipeline.output.reading import OutputReader
from morphray.pipeline.output.report import survey as surveying
from morphray.pipeline.output.report.survey import QualityCounts, ReportCounts

_OPEN_CLASSES = ("NOUN", "VERB", "ADJ", "ADV", "PROPN")
_N_LEMMAS, _N_UNKNOWN, _N_FEATURES, _N_FILES, _N_DOTS = 12, 40, 8, 15, 500
_LONGEST_TEXT = 220


def write_report(reader: OutputReader, url: str, model: str | None) -> None:
    def page() -> Iterator[bytes]:  # lazy, so that a bad destination is refused before the long pass
        yield render(reader, model).encode()

    write_beside(page(), url, reader.folder.url)


def render(reader: OutputReader, model: str | None) -> str:
    lang = reader.settings.lang
    folder = store.locate(lang, model) if model or (store.SHIPPED / lang).exists() else None
    survey = ReportCounts(reader, store.seen_forms(folder) if folder else None)
    lemmas, tags = survey.lemmas.table(), survey.tags.table().to_pylist()
    upos: Counter[str] = Counter()
    features: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for tag in tags:
        upos[tag["upos"]] += tag["count"]
        for name, value in parse_feats(tag["feats"]).items():
            features[name][value] += tag["count"]
    varied = sorted((pair for pair in features.items() if len(pair[1]) > 1), key=lambda p: -p[1].total())

    files = survey.files
    root = os.path.commonprefix(list(files)).rpartition("/")[0] + "/"  # noqa: RUF071 (URLs too)
    ranked = sorted(((file.removeprefix(root), d) for file, d in files.items()), key=lambda p: -p[1].rank)
    return _template().render(
        reader=reader,
        survey=survey,
        limits=surveying,
        title=reader.folder.url.rpartition("/")[2],
        language=load_language(lang).name if lang in language_codes() else lang,
        knows_words=folder is not None,
        is_other_model=reader.format_version > 1  # format 1 took fingerprints in another way
        and reader.settings.size == "small"  # the large one's would need its encoder
        and folder is not None
        and store.fingerprint(folder) != reader.settings.model,
        whole=QualityCounts(*map(sum, zip([0] * len(QualityCounts._fields), *files.values(), strict=True))),
        lengths=survey.lengths.tolist()[1:],
        upos=upos.most_common(),
        features=[(name, values.most_common()) for name, values in varied[:_N_FEATURES]],
        lemmas={
            tag: _top(lemmas.filter(pc.field("upos") == tag), "lemma", _N_LEMMAS) for tag in _OPEN_CLASSES
        },
        n_lemmas=None if survey.lemmas.error else len(pc.unique(lemmas["lemma"])),
        unknown=_top(survey.unknown.table(), "form", _N_UNKNOWN),
        n_files=len(ranked),
        files=ranked[:_N_FILES],
        dots=ranked[:_N_FILES] + ranked[_N_FILES :: max(1, len(ranked) // _N_DOTS)],
    )


def _top(counts: pa.Table, key: str, n: int) -> list[tuple[str, int]]:
    return [(row[key], row["count"]) for row in counts.slice(0, n).to_pylist()]


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("morphray.pipeline.output.report", "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": "{:,.0f}".format,
        "percent": "{:.1%}".format,
        "size": decimal,
        "duration": lambda seconds: (
            f"{seconds:.2f} s" if seconds < 100 else str(timedelta(0, round(seconds)))
        ),
        "features": parse_feats,
    }
    return environment.get_template("page.html")


def _shown(value: Any) -> Any:
    """Every value passes here before it is escaped."""
    if not isinstance(value, str) or isinstance(value, Markup):
        return value
    return visible(single_spaced(value[:_LONGEST_TEXT])) + "…" * (len(value) >= _LONGEST_TEXT)
