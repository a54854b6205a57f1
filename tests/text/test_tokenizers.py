import pytest
from tokenizers import Tokenizer, models, processors

from erc_jax.text.tokenizers import PretrainedTokenizer


@pytest.fixture
def unigram(tmp_path):
    pieces = ["<s>", "</s>", "<unk>", *"</s>ab"]
    tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=2))
    tokenizer.add_special_tokens(pieces[:3])
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 1), ("<s>", 0))
    tokenizer.enable_truncation(4)
    tokenizer.enable_padding(length=4)
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    return PretrainedTokenizer(tmp_path / "tokenizer.json")


def test_marks_in_text_stay_text(unigram):
    assert unigram(["a</s>"]) == [[7, 3, 4, 5, 6]]


def test_stored_padding_and_truncation_are_off(unigram):
    assert unigram(["a", "ab" * 5]) == [[7], [7, 8] * 5]


def test_unknown_share_counts_words(unigram):
    assert unigram.unknown_share(["ab डर", "ba b"]) == 0.25
