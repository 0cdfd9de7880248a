"""The form that analysers and models see. The output keeps the form as written."""

import pyarrow as pa
import pyarrow.compute as pc

_APOSTROPHES = "[’‘´`ʼ]"
"""Outside a word, they are quotation marks and stay as they are."""
_REPLACEMENTS = [
    (r"[\s\pZ\x{85}\x{0B}]+", " "),
    (r"[\p{Cc}\x{AD}\x{200B}\x{200E}\x{200F}\x{202A}-\x{202E}\x{2060}\x{2066}-\x{2069}\x{FEFF}]", ""),
    ("[‐‑]", "-"),
    # NFC sorts a run of combining marks in quadratic time. Unicode's stream-safe format also stops at 30.
    (r"(\pM{30})\pM+", r"\1"),
]


def normalise(forms: pa.StringArray) -> pa.StringArray:
    """NFC, with one kind of space, apostrophe and hyphen, and no invisible characters.

    A form with nothing visible becomes U+FFFD.
    """
    is_odd = pc.invert(pc.and_(pc.utf8_is_alnum(forms), pc.invert(pc.match_substring(forms, "ʼ"))))
    odd = forms.filter(is_odd)
    for pattern, replacement in _REPLACEMENTS:
        odd = pc.replace_substring_regex(odd, pattern, replacement)
    in_words = pc.replace_substring_regex(odd, _APOSTROPHES, "'")
    odd = pc.if_else(pc.match_substring_regex(odd, r"[\pL\pN]"), in_words, odd)
    composed = pc.utf8_normalize(pc.replace_with_mask(forms, is_odd, pc.utf8_trim(odd, " ")), "NFC")
    return pc.if_else(pc.equal(composed, ""), "\N{REPLACEMENT CHARACTER}", composed)
