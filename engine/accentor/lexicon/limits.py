"""How much reference one stream may have. A 20-minute passage is about 3,000 words."""

from accentor_protos.errors import AccentorError

MAX_CHARACTERS = 100_000
MAX_WORDS = 10_000
MAX_WORD_CHARACTERS = 64
MAX_PHONES = 100
"""In one given pronunciation."""
MAX_PRONUNCIATIONS = 16
"""Given for one word."""
MAX_READINGS = 8


def check_limit(count: int, limit: int, subject: str, unit: str) -> None:
    if count > limit:
        raise AccentorError("too_long", f"{subject} has {count:,} {unit}; the limit is {limit:,}")


def quoted(text: str) -> str:
    """Enough of a text to find it by, for a message."""
    return repr(text if len(text) <= 40 else text[:40] + "…")
