"""A live conversation: each new turn costs only its own tokens, in fixed memory, and compiles nothing."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np

from erc_jax import devices
from erc_jax.data.coerce import as_turn
from erc_jax.data.dialogue import Turn
from erc_jax.inference.prediction import Prediction
from erc_jax.inference.reader import Reader
from erc_jax.models.batch import NOTHING, Batch, Rows
from erc_jax.models.encoders.transformer import Memory, empty_memory
from erc_jax.models.heads import Outputs
from erc_jax.models.network import Network, Params
from erc_jax.text.packing import Turns, bag, empty_rows, lay_out, row_length
from erc_jax.text.speakers import Cast
from erc_jax.text.tokenizers import Tokens
from erc_jax.text.views import carried_turns


class LivePrograms:
    """What all of a model's sessions share: one compiled program for each length of row."""

    def __init__(self, network: Network, params: Params, reader: Reader) -> None:
        self.reader, self.settings, self._network = reader, network.settings.encoder, network
        # One turn is too little to spread, so sessions use the first device's copy of the weights.
        self._params = jax.tree.map(lambda array: array.addressable_data(0), params)
        self.advance = functools.partial(devices.compiled(network.advance, donate_argnums=3), self._params)

        turns = reader.encode([""], [("", 0)])
        lengths = sorted({row_length(size, self.settings) for size in range(1, self.settings.row_tokens + 1)})
        batches = [self.batch(turns, empty_rows(length) if turns.tokens else None) for length in lengths]
        self._history = jax.eval_shape(network.advance, self._params, batches[0], None, self._memory())[1]
        for length, batch in zip(lengths, batches, strict=True):
            self.advance(batch, *self.empty_state())
            if reader.frozen:
                reader.frozen([[0] * (length - 1)])

    def _memory(self) -> Memory | None:
        if self._network.architecture is None or self.settings.view == "turn":
            return None
        return empty_memory(self._network.architecture, self.settings.row_tokens, self._network.dtype)

    def empty_state(self) -> tuple[Any, Memory | None]:
        state = np.zeros(self._history.shape, self._history.dtype), self._memory()
        return jax.device_put(state, jax.local_devices()[0])

    def batch(self, turn: Turns, row: np.ndarray | None) -> Batch:
        arrays: Any = np.array([turn.place], np.int32), np.zeros((1, 1), np.int32)
        return Batch(*arrays)._replace(
            vectors=None if turn.vectors is None else turn.vectors[None],  # type: ignore[arg-type]
            subwords=None if turn.subwords is None else bag(turn.subwords, [[0]], self._network.subword_vocabulary),
            rows=None if row is None else Rows(*row[:, None, None]),
        )


class Session:
    """Add turns one by one. Each gets the prediction that it would get in bulk. Use a session from one thread."""

    def __init__(
        self,
        programs: LivePrograms,
        describe: Callable[[Sequence[tuple[str, int, Turn]], Outputs], list[Prediction]],
        id: str,
    ) -> None:
        self._programs, self._describe, self._id = programs, describe, id
        self._cast = Cast(programs.reader.speakers)
        self._history, self._memory = programs.empty_state()
        self._stretch: list[Tokens] = []
        self._turns = 0

    def add(self, text: str, speaker: str | None = None) -> Prediction:
        turn, reader = as_turn((speaker, text)), self._programs.reader
        encoded = reader.encode([reader.line(self._cast, turn.speaker, turn.text)], [(self._id, self._turns)])
        row = self._next_row(encoded.tokens[0], encoded.start_mark) if encoded.tokens else None
        outputs, self._history, self._memory = self._programs.advance(
            self._programs.batch(encoded, row), self._history, self._memory
        )
        self._turns += 1
        outputs = jax.tree.map(lambda array: np.asarray(array)[0], outputs)
        return self._describe([(self._id, self._turns - 1, turn)], outputs)[0]

    def _next_row(self, tokens: Tokens, start_mark: int) -> np.ndarray:
        settings, lengths = self._programs.settings, [len(turn) for turn in self._stretch]
        carried = carried_turns(lengths, len(tokens), settings)
        if carried is None:
            laid = lay_out([(0, tokens)], None, position=1 + sum(lengths))
        else:
            del self._stretch[: len(lengths) - carried]
            laid = lay_out([*((NOTHING, turn) for turn in self._stretch), (0, tokens)], start_mark)
        self._stretch.append(tokens)
        row = empty_rows(row_length(laid.shape[1], settings))
        row[:, : laid.shape[1]] = laid
        return row
