"""CoNLL-U, whose tokens are kept and whose text is rebuilt from them."""

import pyarrow as pa

from morphray.models.base.errors import MorphrayError
from morphray.models.data import conllu
from morphray.models.data.conllu import FORM, ID, MISC
from morphray.pipeline.corpus.documents import Document, Token
from morphray.pipeline.corpus.rejects import BadDocumentError

CONLLU_COLUMNS = dict.fromkeys(["comments", "conllu_rows"], pa.list_(pa.list_(pa.string())))


def parse_conllu(content: str, first_line: int) -> Document:
    """`comments` and `conllu_rows` keep each sentence's lines as they came."""
    try:
        blocks = list(conllu.parse(content.split("\n"), "CoNLL-U", first_line))
    except MorphrayError as error:
        raise BadDocumentError("malformed", str(error)) from None
    sentences = _with_words(blocks)

    pieces: list[str] = []
    tokens: list[list[Token]] = []
    end, gap = 0, ""
    for sentence in sentences:
        if pieces and any(line[1:].split()[:1] == ["newpar"] for line in sentence.comments):
            gap = "\n"
        words: list[Token] = []
        for token, rows in sentence.tokens():
            if not rows or not all(row[ID].isdigit() for row in rows):
                raise BadDocumentError("malformed", f"the multi-word token {token[ID]} lacks its words")
            start = end + len(gap)
            end = start + len(token[FORM])
            pieces += (gap, token[FORM])
            words += [(row[FORM], start, end) for row in rows]
            gap = "" if "SpaceAfter=No" in token[MISC].split("|") else " "
        if words:
            tokens.append(words)

    comments = [sentence.comments for sentence in sentences]
    lines = [["\t".join(row) for row in sentence.rows] for sentence in sentences]
    fields: dict[str, object] = dict(zip(CONLLU_COLUMNS, (comments, lines), strict=True))
    fields["id"] = sentences[0].comment("newdoc id")
    return Document("".join(pieces), None, fields, tokens)


def _with_words(blocks: list[conllu.Sentence]) -> list[conllu.Sentence]:
    """A block without words joins the next sentence, or at the end the last."""
    sentences: list[conllu.Sentence] = []
    pending = conllu.Sentence()
    for block in blocks:
        pending.comments += block.comments
        pending.rows += block.rows
        if block.words:
            sentences.append(pending)
            pending = conllu.Sentence()
    if not sentences:
        return [pending]
    sentences[-1].comments += pending.comments
    sentences[-1].rows += pending.rows
    return sentences
