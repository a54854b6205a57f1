import pytest

from erc_jax import ErcError
from erc_jax.text.subwords import Subwords


def test_pieces_cover_every_training_character_and_ignore_case():
    texts = ["डर लगा 😟", "Hello hello", "ڈر"]
    subwords = Subwords.learn(texts, 5, 0)
    assert all(0 not in pieces for pieces in subwords.pieces(texts))
    assert subwords.pieces(["HELLO"]) == subwords.pieces(["hello"])
    assert Subwords.learn(texts, 5, 0).model == subwords.model


def test_ngrams_are_those_of_two_turns_and_count_once():
    subwords = Subwords.learn(["no way", "no way", "yes yes"], 100, 100)
    assert set(subwords.ngrams) == {"▁no ▁way", "▁no", "no▁", "▁wa", "way", "ay▁"}
    [pieces] = subwords.pieces(["no way no way"])
    assert len(subwords.with_ngrams(pieces)) == 2 + 6
    assert len(Subwords.learn(["no way"] * 2, 100, 3).ngrams) == 3


def test_no_text_is_refused():
    with pytest.raises(ErcError, match="no text"):
        Subwords.learn(["", ""], 100, 0)


def test_a_word_as_long_as_a_turn_may_be_does_no_harm():
    assert Subwords.learn(["ha" * 50_000, "ok"], 20, 0).pieces(["ok"]) != [[]]
