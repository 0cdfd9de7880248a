"""Text as a reader sees it: one character for each grapheme cluster."""

import unicodedata

import regex

_INVISIBLE = r"[\p{Cc}\p{Cf}]"
# Flags are matched apart, as \X counts back through the whole run for each one.
_CLUSTER = regex.compile(
    rf"{_INVISIBLE}*+(?:(?:\p{{RI}}{{1,2}}|\X)(?:{_INVISIBLE}|\p{{GCB=Extend}}|\p{{GCB=SpacingMark}})*+)?"
)
_JOINING = regex.compile(r"[\p{Cf}\P{GCB=Other}]")
_PICTURE = regex.compile("[\N{VARIATION SELECTOR-16}\N{COMBINING ENCLOSING KEYCAP}]")
_VISIBLE = regex.compile(r"[^\p{Cc}\p{Cf}]")


def is_plain(text: str) -> bool:
    """Whether each character is a cluster of its own, visible and composed."""
    if text.isascii():
        return text.isprintable()
    return not _JOINING.search(text) and unicodedata.is_normalized("NFC", text)


def clusters(text: str) -> list[str]:
    """Grapheme clusters. An invisible character goes with the one before it, or else the one after."""
    return _CLUSTER.findall(text)[:-1]  # the last match is the empty one at the end


def skeleton(text: str) -> str:
    """The composed base of each cluster, so that no rule need know of marks or invisible characters."""
    return text if is_plain(text) else "".join(map(_base, clusters(text)))


def _base(cluster: str) -> str:
    if _PICTURE.search(cluster):
        return "\N{WHITE SMILING FACE}"
    if not (visible := _VISIBLE.search(cluster)):
        return "\N{REPLACEMENT CHARACTER}"
    # Normalising sorts marks in quadratic time, and no letter is composed of more than four characters.
    return unicodedata.normalize("NFC", cluster[visible.start() :][:4])[0]
