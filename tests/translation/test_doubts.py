import pytest

from erc_jax.translation.doubts import Translation, doubts, kept_words


@pytest.mark.parametrize(
    ("source", "translation", "kept"),
    [
        ("I am so happy", "मैं बहुत खुश हूँ", []),
        ("Ross is so sad", "Ross بہت sad ہے", ["Ross", "sad"]),
        ("Rachel was in Berlin", "Rachel war in Berlin", []),
        ("That is awesome", "Das ist awesome", ["awesome"]),
        ("Oh no", "Oh no", ["Oh", "no"]),
        ("मैं खुश हूँ", "I am खुश", ["खुश"]),
        ("Call 112", "112 पर कॉल करें", []),
    ],
)
def test_kept_words(source, translation, kept):
    assert kept_words(source, translation) == kept


def test_the_threshold_itself_is_good_enough():
    assert doubts("yes", Translation("हाँ", 0.7), 0.7) == []
    assert doubts("yes sir", Translation("हाँ sir", 0.69, "did not end"), 0.7) == [
        "did not end",
        "low confidence",
        "kept words: sir",
    ]
