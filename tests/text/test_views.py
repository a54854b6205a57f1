import pytest
from hypothesis import given
from hypothesis import strategies as st

from erc_jax.pretrained.hub import load_pretrained
from erc_jax.settings import EncoderSettings
from erc_jax.text.views import Script, token_sequences

CHAT = [("Ross", "Hi."), ("user7", "Oh"), (None, "{0}"), ("ross", "Bye")]


def lines(chat=CHAT, **settings):
    script = Script(EncoderSettings(pretrained="any", **settings), ["Ross"])
    return [script.add(*turn) for turn in chat]


def test_each_view_writes_its_own_text():
    assert [line.written for line in lines()] == [("Hi.",), ("Oh",), ("{0}",), ("Bye",)]
    assert [line.written[0] for line in lines(view="dialogue")] == ["Ross: Hi.", "A: Oh", "{0}", "Ross: Bye"]
    last = lines(view="window", window=3, question="direct")[-1]
    assert (last.written, last.question) == (("A says:, Oh", "{0}", "Ross says:, Bye"), "How does Ross feel now?")
    assert last.prompt == ("Oh", "{0}", "Bye")
    assert [line.speaker for line in lines()] == [0, 1, 2, 0]


def test_without_end_marks_only_turns_with_no_name_are_closed():
    written = lines([*CHAT, (None, ""), ("Ross", "")], view="dialogue", end_marks=False)
    found, _ = token_sequences(written, lambda texts: list(map(list, texts)), "|", None, 64)
    assert list(map("".join, found)) == [" Ross: Hi.", " A: Oh", "{0}|", " Ross: Bye", "|", " Ross:"]


@given(st.lists(st.text("ab", max_size=40), min_size=1, max_size=6), st.integers(8, 60))
def test_a_window_is_cut_on_the_left_and_keeps_its_question_and_the_start_of_its_turn(texts, row_tokens):
    written = lines([(None, text) for text in texts], view="window", question="cloze")
    spell = {"Now the speaker feels": "Q"}
    found, cut = token_sequences(written, lambda all: [list(spell.get(t, t)) for t in all], "|", "?", row_tokens)
    for number, (text, tokens) in enumerate(zip(texts, found, strict=True)):
        assert len(tokens) < row_tokens
        assert "".join(tokens).endswith(text[: cut.get(number)] + "|Q?|")
        assert (number in cut) == (len(text) + 5 > row_tokens)


@pytest.mark.hub
def test_emotionflows_prompt_has_its_authors_tokens():
    pytest.importorskip("transformers")
    tokenizer = load_pretrained("distilbert/distilroberta-base").tokenizer
    [tokens], _ = token_sequences(lines(CHAT[:1], view="window", question="cloze"), tokenizer, 2, tokenizer.mask, 256)
    assert tokens == [35978, 161, 46686, 12289, 4, 2, 5975, 4012, 2653, 50264, 2]
