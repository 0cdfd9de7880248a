"""The form that analysers and models see. The output keeps the form as written."""

import pyarrow as pa
import pyarrow.compute as pc

_SPACE = r"[\s\pZ\x{85}\x{0B}]+"
_INVISIBLE = r"[\p{Cc}\x{AD}\x{200B}\x{200E}\x{200F}\x{202A}-\x{202E}\x{2060}\x{2066}-\x{2069}\x{FEFF}]"


def normalise(forms: pa.StringArray) -> pa.StringArray:
    """NFC, with plain spaces and no invisible characters. A form with nothing visible becomes U+FFFD."""
    visible = pc.replace_substring_regex(pc.replace_substring_regex(forms, _SPACE, " "), _INVISIBLE, "")
    composed = pc.utf8_normalize(pc.utf8_trim(visible, " "), "NFC")
    return pc.if_else(pc.equal(composed, ""), "\N{REPLACEMENT CHARACTER}", composed)
