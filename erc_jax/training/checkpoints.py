"""Orbax checkpoints: all that a run needs to go on exactly as if it had not stopped."""

import dataclasses
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jax
import orbax.checkpoint as ocp

from erc_jax import devices
from erc_jax.errors import ErcError
from erc_jax.training.optimiser import FlatParams
from erc_jax.training.step import State

FORMAT = 1


@dataclass
class Progress:
    """The state after a whole number of epochs."""

    state: State
    best: FlatParams  # the trained weights of the best epoch
    history: list[dict[str, float]] = field(default_factory=list)  # each epoch's loss, dev score and seconds

    @property
    def best_epoch(self) -> int:
        """Counted from 1, and 0 before the first."""
        return max(range(len(self.history)), key=lambda epoch: self.history[epoch]["dev"], default=-1) + 1


class Checkpoints:
    def __init__(self, folder: Path) -> None:
        options = ocp.CheckpointManagerOptions(
            max_to_keep=1, cleanup_tmp_directories=True, enable_async_checkpointing=False
        )
        self._folder, self._manager = folder, ocp.CheckpointManager(folder.resolve(), options=options)

    def save(self, progress: Progress) -> None:
        arrays = ocp.args.StandardSave({"state": progress.state, "best": progress.best})
        notes = ocp.args.JsonSave({"format": FORMAT, "history": progress.history})
        self._manager.save(len(progress.history), args=ocp.args.Composite(arrays=arrays, notes=notes))

    def restore(self, fresh: Progress) -> Progress:
        """The newest checkpoint, or else `fresh`."""
        if (epoch := self._manager.latest_step()) is None:
            return fresh
        shapes: Any = jax.tree.map(
            lambda array: jax.ShapeDtypeStruct(array.shape, array.dtype, sharding=devices.everywhere()),
            {"state": fresh.state, "best": fresh.best},
        )
        wanted = ocp.args.Composite(arrays=ocp.args.StandardRestore(shapes), notes=ocp.args.JsonRestore())
        try:
            stored = self._manager.restore(epoch, args=wanted)
        except Exception as error:  # Orbax and TensorStore raise many kinds
            raise ErcError(f"{self._folder / str(epoch)} is damaged. Delete it to train from the start.") from error
        return dataclasses.replace(fresh, **stored["arrays"], history=stored["notes"]["history"])

    def close(self) -> None:
        self._manager.close()
