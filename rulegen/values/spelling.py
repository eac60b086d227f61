"""Text as people type it: what the ways of writing one word have in common."""

import unicodedata

TYPOGRAPHY = str.maketrans("‘’“”‐–—−", "''\"\"----", "\0\u200b\ufeff")
DOTTED_I = "i\u0307"  # what İ folds to


def tidy(text: str) -> str:
    """The text without outer spaces and padding, and with each accented letter in one piece."""
    return unicodedata.normalize("NFC", text).replace("\0", "").strip()


def caseless(text: str) -> str:
    """The text without letter case, so that Straße is STRASSE. All else is kept, spaces included."""
    return text.lower() if text.isascii() else unicodedata.normalize("NFC", text.casefold())


def folded(text: str) -> str:
    """The text without letter case, spare spaces, a word processor's typography or a closing full stop."""
    if not text.isascii() or "\0" in text:
        text = unicodedata.normalize("NFKC", text).translate(TYPOGRAPHY)
    text = " ".join(caseless(text).replace(DOTTED_I, "i").split())
    return text[:-1] if text[-1:] == "." and text[-2:-1].isalpha() else text
