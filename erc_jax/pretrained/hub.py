"""Reads a BERT, RoBERTa or XLM-R checkpoint from the Hugging Face Hub or a folder."""

import functools
import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.numpy
from flax.traverse_util import flatten_dict, unflatten_dict

from erc_jax.errors import ErcError
from erc_jax.models.encoders.transformer import Architecture
from erc_jax.models.network import Params
from erc_jax.text.tokenizers import PretrainedTokenizer

# By model type, whether positions are counted from after the padding token's id.
_SKIPS_POSITIONS = {"bert": False, "roberta": True, "xlm-roberta": True}
_SPELLINGS = {r"^(bert|roberta)\.": "", r"\.gamma$": ".weight", r"\.beta$": ".bias"}


@dataclass(frozen=True)
class Pretrained:
    architecture: Architecture
    params: Params
    tokenizer: PretrainedTokenizer

    @functools.cached_property
    def digest(self) -> str:
        """Tells encoders apart by content, since a name or a folder may come to hold other weights."""
        digest = hashlib.sha256(f"{self.architecture}{self.tokenizer.to_json()}".encode())
        for _, array in sorted(flatten_dict(self.params).items()):
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()


def load_pretrained(name: str) -> Pretrained:
    path = _file(name, "config.json")
    try:
        config = json.loads(path.read_bytes())
        supported = (
            config["model_type"] in _SKIPS_POSITIONS
            and config.get("hidden_act", "gelu") == "gelu"
            and config.get("position_embedding_type", "absolute") == "absolute"
        )
        if not supported:
            raise ErcError(f"{name} is a {config['model_type']} model; only plain BERT, RoBERTa and XLM-R can be read.")
        skipped = config.get("pad_token_id", 1) + 1 if _SKIPS_POSITIONS[config["model_type"]] else 0
        architecture = Architecture(
            vocabulary=config["vocab_size"],
            positions=config["max_position_embeddings"] - skipped,
            width=config["hidden_size"],
            inner=config["intermediate_size"],
            layers=config["num_hidden_layers"],
            heads=config["num_attention_heads"],
            epsilon=config.get("layer_norm_eps", 1e-12),
        )
    except (json.JSONDecodeError, UnicodeError, KeyError, TypeError) as error:
        raise ErcError(f"{path} is not a transformer's config: {error!r}") from error
    tokenizer = PretrainedTokenizer(_file(name, "tokenizer.json"))
    return Pretrained(architecture, _params(_file(name, "model.safetensors"), architecture, skipped), tokenizer)


def _file(name: str, file: str) -> Path:
    if (folder := Path(name).expanduser()).is_dir():
        if not (folder / file).is_file():
            raise ErcError(f"{folder} has no {file}. Save the model and its tokenizer there with save_pretrained.")
        return folder / file
    if not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", name):
        raise ErcError(f"encoder.pretrained: {name} is neither a folder nor the name of a model on the Hub.")

    import huggingface_hub

    try:
        cached = huggingface_hub.try_to_load_from_cache(name, file)  # so that a run does not change or stall midway
        return Path(cached if isinstance(cached, str) else huggingface_hub.hf_hub_download(name, file))
    except Exception as error:  # the Hub's, the network's or the disk's
        raise ErcError(
            f"Could not get {file} of {name} from the Hugging Face Hub: {str(error).strip().splitlines()[0]} "
            "Check the name, or set encoder.pretrained to a folder with config.json, tokenizer.json and "
            "model.safetensors."
        ) from error


def _names(shape: Architecture, skipped: int) -> dict[str, tuple[str, tuple[int, ...]]]:
    """For each of our weights, the checkpoint's name for it and its shape."""
    width, inner = shape.width, shape.inner
    modules = {"embedding_norm": ("embeddings.LayerNorm", (width,))} | {
        f"layer_{number}/{ours}": (f"encoder.layer.{number}.{theirs}", size)
        for number in range(shape.layers)
        for ours, theirs, size in (
            ("query", "attention.self.query", (width, width)),
            ("key", "attention.self.key", (width, width)),
            ("value", "attention.self.value", (width, width)),
            ("output", "attention.output.dense", (width, width)),
            ("attention_norm", "attention.output.LayerNorm", (width,)),
            ("expand", "intermediate.dense", (inner, width)),
            ("contract", "output.dense", (width, inner)),
            ("output_norm", "output.LayerNorm", (width,)),
        )
    }
    names: dict[str, tuple[str, tuple[int, ...]]] = {
        "words/embedding": ("embeddings.word_embeddings.weight", (shape.vocabulary, width)),
        "positions/embedding": ("embeddings.position_embeddings.weight", (skipped + shape.positions, width)),
    }
    for ours, (theirs, size) in modules.items():
        names[f"{ours}/{'scale' if len(size) == 1 else 'kernel'}"] = f"{theirs}.weight", size
        names[f"{ours}/bias"] = f"{theirs}.bias", size[:1]
    return names


def _respelt(name: str) -> str:
    for pattern, replacement in _SPELLINGS.items():
        name = re.sub(pattern, replacement, name)
    return name


def _params(path: Path, shape: Architecture, skipped: int) -> Params:
    try:
        stored = {_respelt(name): array for name, array in safetensors.numpy.load_file(path).items()}
    except safetensors.SafetensorError as error:
        raise ErcError(f"{path} is damaged: {error}") from error
    names, types = _names(shape, skipped), "embeddings.token_type_embeddings.weight"
    expected = dict(names.values())
    faults = [f"{name} is missing" for name in [*expected, types] if name not in stored]
    faults += [
        f"{name} is not {size}" for name, size in expected.items() if name in stored and stored[name].shape != size
    ]
    faults += [f"{name} is unexpected" for name in stored if name.startswith("encoder.") and name not in expected]
    if faults:
        raise ErcError(f"{path} does not fit its config.json: {'; '.join(faults)}.")
    params = {ours: stored[theirs].astype(np.float32, copy=False) for ours, (theirs, _) in names.items()}
    # Every token is of the first type, so that vector is added to the positions' once and for all.
    params["positions/embedding"] = params["positions/embedding"][skipped:] + stored[types][0].astype(np.float32)
    return unflatten_dict(params, sep="/")
