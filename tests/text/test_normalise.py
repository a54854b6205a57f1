import itertools
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from erc_jax.text.normalise import normalise

LETTERS = (
    "कखज़ड़ुशीािं़् ।"
    + "\u064a\u06cc\u0649\u0643\u06a9\u0647\u06c1\u06be\u06c0\u06c2\u06d2\u0626\u0654\u0622\u0653\u0640"
    + "ab'’!\t\n"
)
texts = st.text(LETTERS, max_size=20)


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("it\x92s\x85 \x93fine\x94", 'it\'s... "fine"'),
        ("itâ€™s", "it's"),
        ("it’s… &amp; so", "it's... & so"),
        ("\u095bरा", "ज\u093cरा"),
        ("\u0643\u064aا \u0647ے", "کیا ہے"),
        ("\ufb8e\ufbff\ufe8e", "کیا"),
        ("شـــکریہ\u200f", "شکریہ"),
        ("کو\u06cc\u0654ی", "کوئی"),
        ("\ufeff a\u00a0\u200b b\r\n", "a b"),
    ],
)
def test_spellings_meet(typed, clean):
    assert normalise(typed) == clean


@pytest.mark.parametrize("text", ["मुझे ख़ुशी है। हूँ", "کُچھ بھی کوئی آئے", "👩‍👩‍👧 ❤️ ‼️ ™️ 👍🏽 🇮🇳 1️⃣", "NO Way <b>", "क्‍ष"])
def test_vowel_signs_emoji_and_case_are_kept(text):
    assert normalise(text) == text


@given(texts)
def test_is_idempotent_and_blind_to_unicode_form(text):
    once = normalise(text)
    assert normalise(once) == once
    assert normalise(unicodedata.normalize("NFD", text)) == once


def test_a_lone_surrogate_becomes_encodable():
    assert normalise("a\ud83d").encode() == "a\ufffd".encode()


def test_skipping_the_repairs_for_plain_text_changes_nothing():
    for letters in itertools.product("a S'1;‘’“”…–—", repeat=4):
        text = "".join(letters)
        assert normalise(text) == normalise(text + "\u200b")  # which is dropped, but only by the repairs
