"""The one text normaliser, for training and prediction alike. Saved models depend on what it does."""

import re
import unicodedata

import ftfy
import ftfy.fixes

# Mojibake, C1 controls, curly quotes, entities, ligatures and full-width forms; NFC; no control characters.
_REPAIRS = ftfy.TextFixerConfig(unescape_html=True, explain=False)
# NFKC on the whole text would turn emoji such as ‼️ and ™️ into letters, so only Arabic presentation forms get it.
_PRESENTATION_FORMS = re.compile("[\ufb50-\ufdf9\ufe70-\ufefc]+")
# Zero-width space, direction marks, soft hyphen and tatweel. The joiners stay: emoji and Hindi spelling use them.
_INVISIBLE = re.compile("[\u00ad\u0640\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
_URDU_LETTERS = str.maketrans(
    {
        "\u064a": "\u06cc",  # yeh
        "\u0649": "\u06cc",  # alef maksura
        "\u0643": "\u06a9",  # kaf
        "\u0647": "\u06c1",  # heh
        "\u0629": "\u06c3",  # teh marbuta
        "\u06d5": "\u06c1",  # ae, the base of the Persian heh with hamza
        **{chr(0x0660 + digit): chr(0x06F0 + digit) for digit in range(10)},
    }
)
_YEH_WITH_HAMZA = "\u06cc\u0654", "\u0626"  # NFC would not put it together again
# Most English, as phones and word processors type it. It cannot be mojibake, so it skips the repairs, which are slow.
_PLAIN = re.compile("[ -%'-~‘’“”…–—]*")


def unify_letters(text: str) -> str:
    """One spelling for each letter."""
    text = _PRESENTATION_FORMS.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    text = _INVISIBLE.sub("", text).replace("…", "...")
    # Decomposed first, so that a letter is replaced whether or not a hamza is fused with it.
    text = unicodedata.normalize("NFD", text).translate(_URDU_LETTERS).replace(*_YEH_WITH_HAMZA)
    return unicodedata.normalize("NFC", text)


def normalise(text: str) -> str:
    """Gives one spelling to text that differs only in how it was typed or stored. Keeps case, vowel signs and emoji."""
    if not _PLAIN.fullmatch(text):
        text = unify_letters(ftfy.fix_text(text, _REPAIRS))
    elif not text.isascii():
        text = ftfy.fixes.uncurl_quotes(text).replace("…", "...")
    return " ".join(text.split())
