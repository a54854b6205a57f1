import pytest
from hypothesis import given
from hypothesis import strategies as st

from erc_jax.translation.sentences import MAX_CHARACTERS, take_apart

EMOJI = ["😂", "❤️", "👍🏽", "👨‍👩‍👧", "🇮🇳", "1️⃣", "‼️", "🏴󠁧󠁢󠁳󠁣󠁴󠁿"]


def marked(text):
    return " ".join(f"[{piece.text}]" if piece.translate else piece.text for piece in take_apart(text, {"u": "you"}))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("please darling😍😍", "[please darling] 😍😍"),
        ("😭 I miss❤️u", "😭 [I miss you] ❤️"),
        ("Great! 🎉 When? :)", "[Great!] 🎉 [When?] :)"),
        ("Ask Dr. Rao. He paid 3.50... or so", "[Ask Dr. Rao.] [He paid 3.50... or so]"),
        ('He said "go." I left', '[He said "go."] [I left]'),
        ("one\r\ntwo", "[one] [two]"),
        ("ठीक है। चलो", "[ठीक है।] [चलो]"),
        ("ٹھیک ہے۔ چلو", "[ٹھیک ہے۔] [چلو]"),
        ("كيف", "[كيف]"),
        (
            "see https://example.org/u?a=1 or a.b@example.org <3",
            "[see or] https://example.org/u?a=1 a.b@example.org <3",
        ),
        ("fine:D", "[fine] :D"),
        ("at 10:30 (note:Do it)", "[at 10:30 (note:Do it)]"),
        ("Tom &amp; I don&apos;t", "[Tom & I don't]"),
        ("42 ?! 😂", "42 ?! 😂"),
        ("", ""),
    ],
)
def test_pieces(text, expected):
    assert marked(text) == expected


@given(st.lists(st.sampled_from([*EMOJI, "word", "Hi", " ", " ", ". ", "!", "\n", "7"]), max_size=30))
def test_emoji_keep_their_order_and_never_reach_the_model(parts):
    pieces = take_apart("".join(parts), {})
    rest = "".join(piece.text for piece in pieces if not piece.translate)
    for emoji in (part for part in parts if part in EMOJI):
        _, found, rest = rest.partition(emoji)
        assert found
    assert all(piece.text.isascii() for piece in pieces if piece.translate)


@given(st.lists(st.sampled_from(["word ", "well-known ", "x" * 400, ", ", ". ", "? "]), max_size=200).map("".join))
def test_long_turns_are_divided_and_nothing_is_lost(text):
    pieces = take_apart(text, {})
    assert all(len(piece.text) <= MAX_CHARACTERS for piece in pieces if piece.translate)
    assert "".join(piece.text for piece in pieces).replace(" ", "") == text.replace(" ", "")
