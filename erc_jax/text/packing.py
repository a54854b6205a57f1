"""Lays planned shards out as arrays of one fixed shape."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import jax
import numpy as np

from erc_jax.models.batch import NOTHING, Bag, Batch, Rows
from erc_jax.text.bins import bucket
from erc_jax.text.tokenizers import Tokens


class Turns(NamedTuple):
    """The turns of consecutive dialogues, encoded in each way that the network reads.

    Each turn has `texts` texts: its own, then its pseudo futures.
    """

    place: Sequence[int]  # each turn's number in its dialogue
    vectors: np.ndarray | None = None  # [turn, text * width]
    subwords: Sequence[Tokens] | None = None  # by text
    tokens: Sequence[Tokens] | None = None  # by text, each with its end mark if it has one
    start_mark: int = 0
    speaker: Sequence[int] | None = None
    texts: int = 1

    @property
    def text_place(self) -> Sequence[int]:
        return self.place if self.texts == 1 else [0] * (len(self.place) * self.texts)


Passage = list[tuple[int, Tokens]]  # one token sequence: for each of its texts, the slot that reads it, and its tokens


@dataclass
class Plan:
    """One shard."""

    turns: list[int] = field(default_factory=list)  # what is in each slot, counting through all Turns
    place: list[int] = field(default_factory=list)
    targets: list[int] = field(default_factory=list)  # slots; NOTHING keeps a target's seat empty
    rows: list[list[Passage]] = field(default_factory=list)


class Shape(NamedTuple):
    slots: int
    targets: int
    rows: int = 0
    length: int = 0
    subwords: int = 0  # 0 is as many as are needed


@dataclass(frozen=True)
class Shards:
    """All shards, stacked, with an empty one last, which the index NOTHING takes."""

    _stack: Any  # a Batch of NumPy arrays, without its vectors, which turns may share
    _turns: np.ndarray  # [shard, turn]
    _vectors: np.ndarray | None
    target_turns: np.ndarray  # [shard, target], counting through all Turns
    busy_cpu: int = 1  # how many shards keep a CPU busy and still fit its cache
    steady: bool = False  # whether every call must take that many

    def __len__(self) -> int:
        return len(self._turns) - 1

    def take(self, index: np.ndarray) -> Batch:
        batch = jax.tree.map(lambda array: array[index], self._stack)
        return batch if self._vectors is None else batch._replace(vectors=self._vectors[self._turns[index]])

    @property
    def token_slots(self) -> int:
        """In each shard."""
        return 0 if self._stack.rows is None else self._stack.rows.tokens[0].size

    @property
    def fill(self) -> float:
        """The share of token slots that hold real tokens."""
        return float((self._stack.rows.end[:-1] > 1).mean())


def lay_out(passages: Sequence[Passage], start_mark: int | None, position: int = 0) -> np.ndarray:
    """The fields of Rows, stacked, for token sequences end to end. A start mark joins the first turn of each."""
    tokens: Tokens = []
    texts: list[int] = []  # for each: where its sequence starts and where it ends itself, among all tokens; its slot
    for passage in passages:
        start = len(tokens) - position
        if start_mark is not None:
            tokens.append(start_mark)
        for slot, own in passage:
            tokens += own
            texts += start, len(tokens), slot
    table = np.array(texts, np.int32).reshape(-1, 3)
    starts, ends, slots = np.repeat(table, np.diff(table[:, 1], prepend=0), axis=0).T
    return np.array([tokens, np.arange(len(tokens)) - starts, ends - starts, slots], np.int32)


def empty_rows(*shape: int) -> np.ndarray:
    """The fields of Rows, stacked, for padding. It sees itself alone, and goes into no turn."""
    return np.tile(np.array([0, 0, 1, NOTHING], np.int32).reshape(4, *[1] * len(shape)), shape)


def _padded(lists: Sequence[Sequence[int]], length: int, padding: int = NOTHING) -> np.ndarray:
    array = np.full((len(lists), length), padding, np.int32)
    for row, values in zip(array, lists, strict=True):
        row[: len(values)] = values
    return array


def bag(subwords: Sequence[Tokens], shards: Sequence[Sequence[int]], length: int = 0) -> Any:
    """A Bag of NumPy arrays, for shards given as lists of indices into `subwords`."""
    tokens = [[token for text in shard for token in subwords[text]] for shard in shards]
    slots = [[slot for slot, text in enumerate(shard) for _ in subwords[text]] for shard in shards]
    length = length or max(bucket(max(map(len, tokens))), 64)
    arrays: Any = _padded(tokens, length, 0), _padded(slots, length)
    return Bag(*arrays)


def stack(turns: Turns, plans: Sequence[Plan], shape: Shape, *, busy_cpu: int = 1, steady: bool = False) -> Shards:
    """Slots past a plan's turns have place 0, so that a context takes each for a dialogue of its own."""
    plans = [*plans, Plan()]
    index = _padded([plan.turns for plan in plans], shape.slots, 0)
    place = _padded([plan.place for plan in plans], shape.slots, 0)
    arrays: Any = place, _padded([plan.targets for plan in plans], shape.targets)
    batch: Any = Batch(*arrays)
    if turns.speaker is not None:
        batch = batch._replace(speaker=np.asarray(turns.speaker, np.int32)[index])
    if turns.subwords is not None:
        texts = [[turn * turns.texts + text for turn in plan.turns for text in range(turns.texts)] for plan in plans]
        batch = batch._replace(subwords=bag(turns.subwords, texts, shape.subwords))
    if turns.tokens is not None:
        fields = empty_rows(len(plans), shape.rows, shape.length)
        for shard, plan in enumerate(plans):
            for number, row in enumerate(plan.rows):
                laid = lay_out(row, turns.start_mark)
                fields[:, shard, number, : laid.shape[1]] = laid
        batch = batch._replace(rows=Rows(*fields))
    target_turns = np.where(batch.targets == NOTHING, NOTHING, np.take_along_axis(index, batch.targets, 1))
    return Shards(batch, index, turns.vectors, target_turns, busy_cpu, steady)
