"""A live conversation: each new turn is encoded once, in fixed memory, and compiles nothing."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np

from erc_jax import devices
from erc_jax.data.coerce import as_turn
from erc_jax.data.dialogue import Turn
from erc_jax.errors import ErcError
from erc_jax.inference.encoding import Encoding, LiveRows, lone
from erc_jax.inference.prediction import Prediction
from erc_jax.inference.predictor import after_encoder, joined_vectors
from erc_jax.inference.reader import Reader, with_futures
from erc_jax.models.batch import Batch
from erc_jax.models.heads import Outputs
from erc_jax.models.network import Network, Params
from erc_jax.text.packing import bag
from erc_jax.text.plans import dialogue_slots
from erc_jax.text.stretches import Limit

Heard = tuple[np.ndarray, int]  # a turn's vector and speaker


class LivePrograms:
    """What all of a model's sessions share: the weights, and a compiled program for each shape."""

    def __init__(self, network: Network, params: Params, reader: Reader, encoding: Encoding) -> None:
        self.reader, self.settings = reader, network.settings
        if not self.settings.causal:
            raise ErcError("This model reads later turns too, so it cannot label live. Give it whole dialogues.")
        self._encoding, self._decide = encoding, devices.compiled(network.decide)
        # One turn is too little to spread, so sessions use the first device's copy of the weights.
        self._params, self._frozen = jax.tree.map(
            lambda array: array.addressable_data(0), (params, reader.frozen and reader.frozen.params)
        )
        if rows := self.rows():
            rows.compile()
        if reader.futures:
            reader.futures.warm_up()
        heard = self.listener()("", 0, Turn(""))
        for turns in (1, self.settings.context.stretch if self.settings.reach is None else 1):
            self.decide([heard] * turns)

    def rows(self) -> LiveRows | None:
        if self.reader.frozen:
            return LiveRows(self.reader.frozen.encoding, self._frozen)
        return LiveRows(self._encoding, self._params["encoder"]) if self.settings.encoder.reads_rows else None

    def listener(self) -> Callable[[str, int, Turn], Heard]:
        """Encodes one conversation's turns, given each with the conversation's id and its number there."""
        reader, script, rows, encoding = self.reader, self.reader.script(), self.rows(), self._encoding

        def hear(id: str, number: int, turn: Turn) -> Heard:
            lines = [script.add(turn.speaker, turn.text)]
            if reader.futures:
                lines = with_futures(lines, reader.futures([lines[0].prompt]))
            encoded, learned = reader.encode(lines, [(id, number)], reader.frozen and rows), []
            if encoded.subwords is not None:
                bags = (bag([each], [[0]], encoding.encoder.subword_vocabulary) for each in encoded.subwords)
                found = (encoding.advance(self._params["encoder"], lone(subwords=each), None)[0] for each in bags)
                learned.append(np.concatenate([np.asarray(vector)[0] for vector in found]))
            if rows and encoded.tokens is not None:
                learned.append(rows(encoded))
            return joined_vectors(encoded, learned)[0], lines[0].speaker

        return hear

    def decide(self, history: Sequence[Heard]) -> Outputs:
        """The outputs for the last turn."""
        turns, reach = len(history), self.settings.reach
        slots = dialogue_slots(turns, self.settings) if reach is None else reach + 1
        vectors = np.zeros((1, slots, len(history[0][0])), np.float32)
        place, speaker = np.zeros((2, 1, slots), np.int32)
        vectors[0, :turns], speaker[0, :turns] = zip(*history, strict=True)
        place[0, :turns] = range(turns)
        arrays: Any = place, np.full((1, slots if self.settings.head.crf else 1), turns - 1, np.int32), vectors
        outputs = self._decide(after_encoder(self._params), Batch(*arrays)._replace(speaker=speaker))  # type: ignore[arg-type]
        seat = turns - 1 if self.settings.head.crf else 0
        return jax.tree.map(lambda array: np.asarray(array)[0, seat : seat + 1], outputs)


class Session:
    """Add turns one by one. Each gets the prediction that it would get in bulk. Use a session from one thread."""

    def __init__(
        self,
        programs: LivePrograms,
        describe: Callable[[Sequence[tuple[str, int, Turn]], Outputs], list[Prediction]],
        id: str,
    ) -> None:
        self._programs, self._describe, self._id = programs, describe, id
        self._hear = programs.listener()
        reach = programs.settings.reach
        self._limit = Limit.of_turns(programs.settings.context) if reach is None else Limit(reach + 1, reach)
        self._history: list[Heard] = []
        self._turns = 0

    def add(self, text: str, speaker: str | None = None) -> Prediction:
        turn = as_turn((speaker, text))
        heard = self._hear(self._id, self._turns, turn)
        if (carried := self._limit.carried([1] * len(self._history), 1)) is not None:
            del self._history[: len(self._history) - carried]
        self._history.append(heard)
        self._turns += 1
        return self._describe([(self._id, self._turns - 1, turn)], self._programs.decide(self._history))[0]
