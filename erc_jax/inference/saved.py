"""The `model` folder: JSON, safetensors and tokenizers, with no pickle and nothing to download."""

import dataclasses
import json
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from flax.traverse_util import flatten_dict, unflatten_dict

from erc_jax import devices, places
from erc_jax.data.dialogue import Task
from erc_jax.inference.decision import Decision
from erc_jax.inference.description import FORMAT, opened
from erc_jax.inference.lexicon import Lexicon
from erc_jax.inference.model import Model, Origin
from erc_jax.inference.reader import Reader
from erc_jax.models.encoders.transformer import Architecture
from erc_jax.models.network import Network
from erc_jax.pretrained.fasttext import WordVectors
from erc_jax.pretrained.frozen import FrozenTransformer
from erc_jax.pretrained.futures import Futures
from erc_jax.pretrained.hub import Pretrained
from erc_jax.settings import Precision, Settings
from erc_jax.storage import staged
from erc_jax.text.subwords import Subwords
from erc_jax.text.tokenizers import PretrainedTokenizer


def save_model(model: Model, folder: Path) -> None:
    reader, architecture = model.reader, model.network.architecture
    weights = {"network": model.params}
    if reader.frozen:
        weights["frozen"], architecture = reader.frozen.pretrained.params, reader.frozen.pretrained.architecture
    if reader.words:
        weights["fasttext"] = {"words": reader.words.words, "vectors": reader.words.vectors}
    if lexicon := model.lexicon:
        weights["lexicon"] = {"keys": lexicon.keys, "weights": lexicon.weights, "share": np.array([lexicon.share])}
    arrays = {name: np.ascontiguousarray(array) for name, array in flatten_dict(weights, sep="/").items()}
    with staged(folder) as stage:
        stage.mkdir()
        safetensors.numpy.save_file(arrays, stage / "weights.safetensors")
        if reader.tokenizer:
            (stage / "tokenizer.json").write_bytes(reader.tokenizer.to_json().encode())
        if reader.subwords:
            (stage / "subwords.model").write_bytes(reader.subwords.model)
            (stage / "ngrams.json").write_bytes(json.dumps(reader.subwords.ngrams, ensure_ascii=False).encode())
        if reader.futures:
            reader.futures.save(stage)
        description = {
            "format": FORMAT,
            "task": model.task,
            "decision": model.decision,
            "origin": model.origin,
            "speakers": reader.speakers,
            "settings": reader.settings,
            "architecture": architecture,
            "files": {path.name: path.stat().st_size for path in sorted(stage.iterdir())},
        }
        text = json.dumps(description, default=dataclasses.asdict, indent=2, ensure_ascii=False)
        (stage / "model.json").write_bytes(text.encode())
        (stage / "weights.safetensors").chmod((stage / "model.json").stat().st_mode)  # safetensors ignores the umask


def load_model(path: Path, precision: Precision = "auto") -> Model:
    with places.local_copy(path) as local, opened(local) as (folder, description):
        return _assemble(folder, description, devices.compute_dtype(precision))


def _frozen_fields(values: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(value) if isinstance(value, list) else value for key, value in values.items()}


def _assemble(folder: Path, description: dict[str, Any], dtype: Any) -> Model:
    settings = Settings.from_dict(description["settings"])
    weights = unflatten_dict(safetensors.numpy.load_file(folder / "weights.safetensors"), sep="/")
    architecture = description["architecture"] and Architecture(**description["architecture"])
    tokenizer = PretrainedTokenizer(folder / "tokenizer.json") if architecture else None
    frozen = None
    if tokenizer and "frozen" in weights:
        pretrained = Pretrained(architecture, weights["frozen"], tokenizer)
        frozen, architecture = FrozenTransformer(pretrained, settings.encoder, dtype), None
    words = WordVectors(**weights["fasttext"]) if "fasttext" in weights else None
    subwords = None
    if settings.encoder.subwords:
        subwords = Subwords((folder / "subwords.model").read_bytes(), json.loads((folder / "ngrams.json").read_bytes()))
    futures = None
    if settings.context.futures:
        futures = Futures.restore(folder, settings.futures, settings.context.futures, settings.seed, dtype)
    reader = Reader(settings, tokenizer, frozen, words, subwords, description["speakers"], futures)
    task = Task(**_frozen_fields(description["task"]))
    network = Network(settings, task, reader.subword_vocabulary, architecture, dtype)
    decision = Decision(**_frozen_fields(description["decision"]))
    stored = weights.get("lexicon")
    lexicon = Lexicon(stored["keys"], stored["weights"], stored["share"].item()) if stored else None
    return Model(network, weights["network"], reader, decision, Origin(**description["origin"]), lexicon)
