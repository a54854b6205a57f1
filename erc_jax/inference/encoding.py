"""Turn vectors from token rows, by a frozen encoder or a trained one, in bulk or live."""

from typing import Any

import jax
import numpy as np

from erc_jax import devices
from erc_jax.inference.forward import few_shapes, run_shards
from erc_jax.models.batch import NOTHING, Batch, Rows, take_turns
from erc_jax.models.encoders.transformer import Memory, empty_memory
from erc_jax.models.encoders.turns import TurnEncoder
from erc_jax.models.network import Params
from erc_jax.terminal import progress_bar
from erc_jax.text.packing import Turns, empty_rows, lay_out
from erc_jax.text.plans import pack_bags, pack_rows, row_length
from erc_jax.text.stretches import Limit
from erc_jax.text.tokenizers import Tokens

_GROUP = 2048  # texts packed together


class Encoding:
    """The compiled programs of one TurnEncoder. Each gives `[text, width]`."""

    def __init__(self, encoder: TurnEncoder) -> None:
        self.encoder = encoder
        self._bulk = devices.compiled(devices.on_own_shards(lambda params, batch: self._vectors(params, batch)[0]))
        self.advance = devices.compiled(self._vectors, donate_argnums=2)

    def _vectors(self, params: Params, batch: Batch, memory: Memory | None = None) -> tuple[jax.Array, Memory | None]:
        found: Any = self.encoder.apply({"params": params}, batch, memory)
        return take_turns(found[0], batch.targets).astype(np.float32), found[1]

    def bags(self, params: Params, turns: Turns) -> np.ndarray:
        texts = Turns(turns.text_place, subwords=turns.subwords)
        return run_shards(self._bulk, params, pack_bags(texts, self.encoder.subword_vocabulary))

    def rows(self, params: Params, turns: Turns, *, steady: bool = False, shown: bool = False) -> np.ndarray:
        assert turns.tokens is not None
        tokens, place, index = turns.tokens, turns.text_place, None
        if self.encoder.settings.view != "dialogue":
            # Each distinct text once, and by length, so that one long text does not lengthen every row.
            distinct = {text: number for number, text in enumerate(sorted(dict.fromkeys(map(tuple, tokens)), key=len))}
            index = [distinct[tuple(text)] for text in tokens]
            tokens, place = list(map(list, distinct)), [0] * len(distinct)
        found, start = [], 0
        with progress_bar(shown=shown) as bar:
            task = bar.add_task("Encoding turns", total=len(tokens))
            while start < len(tokens):
                stop = next((text for text in range(start + _GROUP, len(place)) if place[text] == 0), len(place))
                group = Turns(place[start:stop], tokens=tokens[start:stop], start_mark=turns.start_mark)
                shards = pack_rows(group, [True] * (stop - start), self.encoder.settings, steady=few_shapes(steady))
                found.append(run_shards(self._bulk, params, shards))
                bar.advance(task, stop - start)
                start = stop
        return np.concatenate(found) if index is None else np.concatenate(found)[index]


def lone(**fields: Any) -> Batch:
    """A batch of one text."""
    zero: Any = np.zeros((1, 1), np.int32)
    return Batch(zero, zero, **fields)


class LiveRows:
    """One conversation's rows. In the dialogue view, keys and values are kept, so a turn costs only its own tokens."""

    def __init__(self, encoding: Encoding, params: Params) -> None:
        self._advance, self._params, self._settings = encoding.advance, params, encoding.encoder.settings
        self._stretch: list[Tokens] = []
        self._memory = None
        # On an accelerator, a transformer takes hardly longer for a full row, which leaves one shape to compile.
        self._shortest = self._settings.row_tokens if encoding.encoder.architecture and not devices.on_cpu() else 1
        if encoding.encoder.architecture and self._settings.view == "dialogue":
            memory = empty_memory(encoding.encoder.architecture, self._settings.row_tokens, encoding.encoder.dtype)
            self._memory = jax.device_put(memory, jax.local_devices()[0])

    def compile(self) -> None:
        for length in {
            row_length(size, self._settings) for size in range(self._shortest, self._settings.row_tokens + 1)
        }:
            self._run(empty_rows(length))

    def __call__(self, turn: Turns) -> np.ndarray:
        return np.concatenate([self._run(self._next_row(tokens, turn.start_mark)) for tokens in turn.tokens or ()])

    def _run(self, row: np.ndarray) -> np.ndarray:
        vector, self._memory = self._advance(self._params, lone(rows=Rows(*row[:, None, None])), self._memory)
        return np.asarray(vector)[0]

    def _next_row(self, tokens: Tokens, start_mark: int) -> np.ndarray:
        lengths = [len(turn) for turn in self._stretch]
        carried = Limit.of_tokens(self._settings).carried(lengths, len(tokens))
        if carried is None:
            laid = lay_out([[(0, tokens)]], None, position=1 + sum(lengths))
        else:
            del self._stretch[: len(lengths) - carried]
            laid = lay_out([[*((NOTHING, turn) for turn in self._stretch), (0, tokens)]], start_mark)
        self._stretch.append(tokens)
        row = empty_rows(row_length(max(laid.shape[1], self._shortest), self._settings))
        row[:, : laid.shape[1]] = laid
        return row
