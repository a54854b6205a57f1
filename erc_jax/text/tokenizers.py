"""Tokenizers: a pretrained transformer's own, and SentencePiece learned from the training split."""

import io
from collections.abc import Sequence
from pathlib import Path

import sentencepiece
import tokenizers

from erc_jax.errors import ErcError

Tokens = list[int]

_UNKNOWN = ("[UNK]", "<unk>")
_LONGEST_TEXT = 4096  # characters learned from; SentencePiece aborts the process on a word of over 65,535


class PretrainedTokenizer:
    """Gives a text's tokens with no marks around them. Text that looks like a mark, such as `</s>`, stays text."""

    def __init__(self, path: Path) -> None:
        try:
            self._tokenizer = tokenizer = tokenizers.Tokenizer.from_file(str(path))
        except Exception as error:  # the library raises nothing narrower
            raise ErcError(f"{path} is not a readable tokenizer: {error}") from error
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True
        marks = tokenizer.encode("").ids
        if len(marks) != 2:
            raise ErcError(f"{path} does not put one mark before a text and one after, as BERT's and RoBERTa's do.")
        self.start, self.end = marks
        special = {id: token.content for id, token in tokenizer.get_added_tokens_decoder().items() if token.special}
        self._unknown = {id for id, content in special.items() if content in _UNKNOWN}
        # A Unigram vocabulary holds the marks as ordinary pieces, and finds them in text despite the switch above.
        self._spelt_out = {
            id: [token for part in self._encode([content[:1], content[1:]]) for token in part]
            for id, content in special.items()
            if id not in self._unknown
        }

    def _encode(self, texts: Sequence[str]) -> list[Tokens]:
        return [encoding.ids for encoding in self._tokenizer.encode_batch_fast(texts, add_special_tokens=False)]

    def __call__(self, texts: Sequence[str]) -> list[Tokens]:
        return [
            tokens
            if self._spelt_out.keys().isdisjoint(tokens)
            else [part for token in tokens for part in self._spelt_out.get(token, [token])]
            for tokens in self._encode(texts)
        ]

    def unknown_share(self, texts: Sequence[str]) -> float:
        """The share of words that hold something which the vocabulary lacks."""
        words = [word for text in texts for word in text.split()]
        return sum(not self._unknown.isdisjoint(tokens) for tokens in self._encode(words)) / max(len(words), 1)

    def to_json(self) -> str:
        return self._tokenizer.to_str()


class Subwords:
    def __init__(self, model: bytes) -> None:
        self.model = model
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=model)
        self.size: int = self._processor.vocab_size()

    @classmethod
    def learn(cls, texts: Sequence[str], size: int) -> "Subwords":
        """`size` is an upper bound: little text gives fewer pieces."""
        texts = [text.casefold()[:_LONGEST_TEXT] for text in texts]
        if not any(texts):
            raise ErcError("The training turns hold no text.")
        model = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(texts),
            model_writer=model,
            model_type="bpe",
            vocab_size=max(size, len(set().union(*texts)) + 2),  # every character gets a piece, rare emoji too
            hard_vocab_limit=False,
            character_coverage=1.0,
            normalization_rule_name="identity",
            max_sentence_length=4 * _LONGEST_TEXT,
            bos_id=-1,
            eos_id=-1,
            num_threads=1,  # the result depends on it
            minloglevel=2,
        )
        return cls(model.getvalue())

    def __call__(self, texts: Sequence[str]) -> list[Tokens]:
        return self._processor.encode([text.casefold() for text in texts], num_threads=1)
