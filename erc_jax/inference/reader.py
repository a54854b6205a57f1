"""From dialogues to encoded turns, the same way in training and in prediction."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from erc_jax.data.dialogue import Dialogue
from erc_jax.pretrained.fasttext import WordVectors
from erc_jax.pretrained.frozen import FrozenTransformer
from erc_jax.settings import Settings
from erc_jax.text.normalise import normalise
from erc_jax.text.packing import Shards, Turns, bucket, pack_rows, pack_turns
from erc_jax.text.speakers import Cast
from erc_jax.text.subwords import Subwords
from erc_jax.text.tokenizers import PretrainedTokenizer

_log = logging.getLogger("erc_jax")
_TARGETS_A_SHARD = 256


@dataclass(frozen=True)
class Reader:
    settings: Settings
    tokenizer: PretrainedTokenizer | None = None
    frozen: FrozenTransformer | None = None  # None if the tokenizer's transformer is fine-tuned
    words: WordVectors | None = None
    subwords: Subwords | None = None
    speakers: Sequence[str] = ()  # those who keep their names

    def read(self, dialogues: Sequence[Dialogue], *, cache: bool = False) -> Turns:
        lines: list[str] = []
        for dialogue in dialogues:
            cast = Cast(self.speakers)
            lines += [self.line(cast, turn.speaker, turn.text) for turn in dialogue.turns]
        where = [(dialogue.id, number) for dialogue in dialogues for number in range(len(dialogue.turns))]
        return self.encode(lines, where, cache=cache)

    def line(self, cast: Cast, speaker: str | None, text: str) -> str:
        """A turn as the encoders see it."""
        return cast.line(speaker if self.settings.encoder.view == "dialogue" else None, normalise(text))

    def encode(self, lines: Sequence[str], where: Sequence[tuple[str, int]], *, cache: bool = False) -> Turns:
        """`where` gives each line's dialogue and its number there."""
        turns = Turns([number for _, number in where])
        limit = self.settings.encoder.row_tokens - 2  # the marks take two
        cut: set[int] = set()

        def clipped(sequences: list[list[int]]) -> list[list[int]]:
            cut.update(number for number, sequence in enumerate(sequences) if len(sequence) > limit)
            return [sequence[:limit] for sequence in sequences]

        vectors = [self.words(lines)] if self.words else []
        if self.subwords:
            turns = turns._replace(subwords=list(map(self.subwords.with_ngrams, clipped(self.subwords.pieces(lines)))))
        if self.tokenizer:
            tokens = [[*sequence, self.tokenizer.end] for sequence in clipped(self.tokenizer(lines))]
            if self.frozen:
                vectors.append(self.frozen(tokens, cache=cache))
            else:
                turns = turns._replace(tokens=tokens, start_mark=self.tokenizer.start)
        if cut:
            message = "%d turn(s) were cut to their first %d tokens. The first is turn %d of dialogue %r."
            _log.warning(message, len(cut), limit, *where[min(cut)][::-1])
        return turns._replace(vectors=np.hstack([_unit_scale(part) for part in vectors])) if vectors else turns

    def pack(self, turns: Turns) -> Shards:
        """For labelling every turn."""
        count, encoder = len(turns.place), self.settings.encoder
        if self.settings.shard_is_row:
            return pack_rows(turns, [True] * count, encoder)
        targets = min(max(bucket(count), 8), _TARGETS_A_SHARD)
        return pack_turns(turns, range(count), encoder, targets=targets, reach=self.settings.context.reach)


def _unit_scale(vectors: np.ndarray) -> np.ndarray:
    """Sources differ tenfold in scale; this lets one learning rate serve them all."""
    return vectors / np.sqrt(np.square(vectors).mean(1, keepdims=True) + 1e-12)
