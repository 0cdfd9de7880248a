"""From a record of any text format to a document."""

import codecs
from typing import Any

from pydantic_core import from_json

from morphray.pipeline.corpus.conllu import parse_conllu
from morphray.pipeline.corpus.documents import Document, look_up
from morphray.pipeline.corpus.options import Format, ReadOptions
from morphray.pipeline.corpus.prevertical import parse_prevertical
from morphray.pipeline.corpus.records import Record
from morphray.pipeline.corpus.rejects import BadDocumentError, too_large


def parse_record(record: Record, format_: Format, options: ReadOptions) -> Document | None:
    """None if it holds no document, like the tags around a prevertical file's documents."""
    if record.content is None:
        raise too_large(options.max_document_bytes)
    if format_ == "jsonl":
        return from_fields(parse_json(record.content, options), options)
    text = _decode(record.content.removeprefix(codecs.BOM_UTF8), options)
    if format_ == "text":
        return Document(text, None, {})
    document = parse_conllu(text, record.line) if format_ == "conllu" else parse_prevertical(text)
    return document and document._replace(id=_take_id(document.fields, options))


def parse_json(line: bytes, options: ReadOptions) -> dict[str, Any]:
    try:
        fields = from_json(line.removeprefix(codecs.BOM_UTF8))  # files joined by `cat` keep their marks
    except ValueError as error:
        _decode(line, options)
        cause = str(error).replace("line 1 column", "byte")
        if "hex escape" in cause:
            raise BadDocumentError("lone-surrogate", f"half of a surrogate pair: {cause}") from None
        raise BadDocumentError("malformed", f"the line is not JSON: {cause}") from None
    if not isinstance(fields, dict):
        raise BadDocumentError("malformed", "the line is not a JSON object")
    return fields


def from_fields(fields: dict[str, Any], options: ReadOptions) -> Document:
    text = look_up(fields, options.text_column)
    if not isinstance(text, str):
        raise missing_text(text, options)
    identifier = _take_id(fields, options)
    fields.pop(options.text_column, None)
    return Document(text, identifier, fields)


def missing_text(value: Any, options: ReadOptions) -> BadDocumentError:
    found = "missing or null" if value is None else f"of type {type(value).__name__}, not a string"
    return BadDocumentError("missing-text", f"{options.text_column!r} is {found}")


def _take_id(fields: dict[str, Any], options: ReadOptions) -> Any:
    name = options.id_column or "id"
    identifier = look_up(fields, name)
    if name == "id" and (identifier is None or isinstance(identifier, str)):
        fields.pop(name, None)
    return identifier


def _decode(content: bytes, options: ReadOptions) -> str:
    try:
        return content.decode()
    except UnicodeDecodeError as error:
        detail = f"not {options.encoding} at byte {error.start + 1}"
        raise BadDocumentError("bad-bytes", detail) from None
