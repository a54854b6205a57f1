"""What a run takes from an earlier one: its encoder, as a second stage, or all its weights, to go on from."""

import hashlib
from pathlib import Path

import numpy as np
from flax.traverse_util import flatten_dict, unflatten_dict

from erc_jax import devices
from erc_jax.data.dialogue import Task
from erc_jax.errors import ErcError
from erc_jax.inference.model import Model
from erc_jax.models.network import Params
from erc_jax.pretrained.hub import Pretrained

# The head's weights that belong to labels, with the axes that count through them.
_LABEL_AXES = {
    "head/emotion/kernel": (1,),
    "head/emotion/bias": (0,),
    "head/intensity/kernel": (1,),
    "head/intensity/bias": (0,),
    "head/chain_start": (0,),
    "head/chain_end": (0,),
    "head/chain_transitions": (0, 1),
}


def encoder_of(model: Model, path: Path) -> Pretrained:
    if model.reader.frozen:
        return model.reader.frozen.pretrained
    if model.network.architecture is None or model.reader.tokenizer is None:
        raise ErcError(f"encoder.pretrained: the model in {path} has no transformer to take.")
    params = devices.fetch(model.params["encoder"]["transformer"])
    return Pretrained(model.network.architecture, params, model.reader.tokenizer)


def weights_digest(model: Model) -> str:
    digest = hashlib.sha256(repr(model.task).encode())
    for _, array in sorted(flatten_dict(devices.fetch(model.params)).items()):
        digest.update(np.ascontiguousarray(array).data)
    if lexicon := model.lexicon:
        digest.update(lexicon.keys.tobytes() + lexicon.weights.tobytes() + repr(lexicon.share).encode())
    return digest.hexdigest()


def carried_over(fresh: Params, task: Task, model: Model) -> Params:
    """The model's weights, with `fresh` ones for the labels and parts that it lacks."""
    params = flatten_dict(devices.fetch(fresh), sep="/")
    shared = [label for label in task.labels if label in model.task.labels]
    new, old = ([labels.index(label) for label in shared] for labels in (task.labels, model.task.labels))
    for path, stored in flatten_dict(devices.fetch(model.params), sep="/").items():
        if not path.startswith("head/") or (path in params and path not in _LABEL_AXES):
            params[path] = stored
        elif path in params and _keeps_its_meaning(path, params[path], stored, task, model.task):
            params[path] = np.array(params[path])
            params[path][_at(new, path, stored.shape)] = stored[_at(old, path, stored.shape)]
    return unflatten_dict(params, sep="/")


def _keeps_its_meaning(path: str, fresh: np.ndarray, stored: np.ndarray, task: Task, earlier: Task) -> bool:
    if path == "head/emotion/bias":  # a sigmoid's is a label's odds, and a softmax's only a difference
        return task.multi_label == earlier.multi_label
    return "/intensity/" not in path or fresh.shape[-1] == stored.shape[-1]


def _at(labels: list[int], path: str, shape: tuple[int, ...]) -> tuple[np.ndarray, ...]:
    axes = (np.array(labels, int) if axis in _LABEL_AXES[path] else np.arange(size) for axis, size in enumerate(shape))
    return np.ix_(*axes)
