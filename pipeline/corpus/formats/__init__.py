"""The table of input formats. A new format is a module in this folder, and an entry here."""

from collections.abc import Iterator
from typing import Any

from morphray.pipeline.corpus.formats import conllu, delimited, json, plain, tables, vertical, wet
from morphray.pipeline.corpus.formats.records import ParsedDocument, RawRecord, TextFormat, look_up
from morphray.pipeline.corpus.formats.tables import TableFormat
from morphray.pipeline.corpus.options import ReadOptions
from morphray.pipeline.corpus.rejects import too_large
from morphray.pipeline.corpus.sources import SourceFile, StoredFile, TextContent

TABLE_FORMATS: dict[str, TableFormat] = {"parquet": tables.PARQUET, "arrow": tables.ARROW}
TEXT_FORMATS: dict[str, TextFormat] = {  # where a file's first lines fit several, the first counts
    "wet": wet.WET,
    "jsonl": json.JSON_LINES,
    "json": json.JSON,
    "conllu": conllu.CONLLU,
    "csv": delimited.CSV,
    "tsv": delimited.TSV,
    "leipzig": plain.LEIPZIG,
    "vertical": vertical.VERTICAL,
    "prevertical": vertical.PREVERTICAL,
    "text": plain.TEXT,
}
FORMATS: dict[str, TableFormat | TextFormat] = {**TABLE_FORMATS, **TEXT_FORMATS}
BY_EXTENSION = {extension: name for name, format_ in FORMATS.items() for extension in format_.extensions}

_LENIENT = ("text", "prevertical", "vertical")
"""These would take any lines for text or tokens. The others fail on a file that is not theirs."""
_TEXT_IF_ASKED = ("prevertical", "conllu", "jsonl")


def read_records(
    source: SourceFile, file: StoredFile, options: ReadOptions
) -> tuple[str, Iterator[RawRecord]]:
    """The file's real format, and its records."""
    content = TextContent(source, file, options)
    name = identify(content)
    return name, TEXT_FORMATS[name].cut(content)


def identify(content: TextContent) -> str:
    """The format that the file is said to have, unless its first lines plainly have another."""
    source = content.source
    if source.format not in _LENIENT:
        return source.format
    evident = next((name for name, format_ in TEXT_FORMATS.items() if format_.is_evident(content)), None)
    if evident in (None, source.format) or (source.format, evident) == ("vertical", "prevertical"):
        return source.format  # a few tokens without tag columns look like short lines of text
    if not source.is_format_given:
        return evident or source.format
    if source.format == "text" and evident in _TEXT_IF_ASKED:
        return source.format
    raise source.error(
        "wrong-format",
        f"has the format {evident}, not {source.format}: "
        f"leave out --format, or give it alone with --format {evident}",
    )


def parse_record(record: RawRecord, format_: str, options: ReadOptions) -> tuple[Any, ParsedDocument] | None:
    """The id as the input has it, or None for that, and the document. Some records hold only markup."""
    if record.content is None:
        raise too_large(record.size, options.max_document_bytes)
    if (document := TEXT_FORMATS[format_].parse(record.content, record, options)) is None:
        return None
    name = options.id_column or "id"
    identifier = document.text if name == options.text_column else look_up(document.fields, name)
    if name == "id" and (identifier is None or isinstance(identifier, str)):
        document.fields.pop(name, None)
    return identifier, document
