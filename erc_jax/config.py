"""Config files, variants and overrides, read once into checked Settings."""

import dataclasses
import difflib
import operator
import runpy
import typing
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from ml_collections import ConfigDict

from erc_jax.errors import ErcError
from erc_jax.settings import Settings


def _key_types(cls: Any = Settings, prefix: str = "") -> dict[str, Any]:
    types: dict[str, Any] = {}
    for field in dataclasses.fields(cls):
        key = prefix + field.name
        types |= _key_types(field.type, key + ".") if dataclasses.is_dataclass(field.type) else {key: field.type}
    return types


KEYS = _key_types()
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"  # reads English, Hindi and Urdu

# Numbers lie between 0 and _LARGEST, but for these.
_LARGEST = 2**31 - 1
_SHARES = (*(key for key in KEYS if key.endswith("dropout")), "train.warmup")
_COUNTS = ("encoder.subword_width", "context.window", "context.layers", "context.inner", "context.heads")
_TRAIN_COUNTS = ("train.epochs", "train.shards", "train.shard_turns", "train.microbatches")
_RANGES = {
    **dict.fromkeys(_SHARES, (0, 0.99)),
    **dict.fromkeys(_COUNTS + _TRAIN_COUNTS, (1, _LARGEST)),
    "encoder.row_tokens": (8, 8192),
}

# Keys that count only under a condition. Setting one in vain is an error, not a silent no-op.
_CONDITIONS: dict[str, tuple[Callable[[Settings], object], str]] = {
    "encoder.subwords is above 0": (
        lambda s: s.encoder.subwords,
        "encoder.ngrams encoder.subword_width encoder.subword_dropout train.subword_rate",
    ),
    "encoder.pretrained or encoder.subwords is set": (
        lambda s: s.encoder.pretrained or s.encoder.subwords,
        "encoder.row_tokens",
    ),
    "there are frozen vectors": (
        lambda s: s.encoder.fasttext or (s.encoder.pretrained and not s.encoder.fine_tune),
        "encoder.vector_dropout",
    ),
    "encoder.fine_tune is true": (
        lambda s: s.encoder.fine_tune,
        "encoder.dropout encoder.freeze_embeddings encoder.freeze_layers encoder.remat train.encoder_rate",
    ),
    "encoder.freeze_layers is 0": (lambda s: not s.encoder.freeze_layers, "encoder.freeze_embeddings"),
    "encoder.view is dialogue": (lambda s: s.encoder.view == "dialogue", "encoder.carry_tokens"),
    "context.kind is fourier or attention": (
        lambda s: s.context.kind != "none",
        "context.window context.layers context.width context.inner context.dropout context.readout",
    ),
    "context.kind is fourier": (lambda s: s.context.kind == "fourier", "context.mixing"),
    "context.kind is attention": (lambda s: s.context.kind == "attention", "context.heads"),
    "the encoder is frozen or there is a context": (lambda s: not s.shard_is_row, "train.shard_turns"),
}

_CONFLICTS: dict[str, Callable[[Settings], object]] = {
    "Nothing reads the text: set encoder.pretrained, encoder.fasttext or encoder.subwords.": lambda s: (
        not (s.encoder.pretrained or s.encoder.fasttext or s.encoder.subwords)
    ),
    "encoder.fine_tune needs encoder.pretrained.": lambda s: s.encoder.fine_tune and not s.encoder.pretrained,
    "encoder.view=dialogue needs encoder.fine_tune=true and context.kind=none.": lambda s: (
        s.encoder.view == "dialogue" and not (s.encoder.fine_tune and s.context.kind == "none")
    ),
    "encoder.carry_tokens must be at most half of encoder.row_tokens.": lambda s: (
        s.encoder.view == "dialogue" and 2 * s.encoder.carry_tokens > s.encoder.row_tokens
    ),
    "train.shards must be a multiple of train.microbatches.": lambda s: s.train.shards % s.train.microbatches,
}

_PRETRAINED_VECTORS = ("encoder.pretrained", "encoder.fasttext")
_WORDS = {"true": True, "false": False}


def base_config() -> ConfigDict:
    """Every key at its default, locked against misspelt ones. Config files start from this."""
    return ConfigDict(dataclasses.asdict(Settings())).lock()


def systems() -> dict[str, Path]:
    """The shipped config files: inside the package when installed from a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    folder = package / "configs" if (package / "configs").is_dir() else package.parent / "configs"
    return {path.stem: path for path in sorted(folder.glob("*.py"))}


def shipped_config(system: str) -> dict[str, Any]:
    """What a system's config file defines, for another config to build on."""
    return runpy.run_path(str(systems()[system]))


def read_settings(system: str, data: str, *, variant: str | None = None, overrides: Iterable[str] = ()) -> Settings:
    """Applies the named variant, then `KEY=VALUE` overrides, to a system's config for `data`."""
    path = systems().get(system, Path(system))
    if path.suffix != ".py" or not path.is_file():
        raise ErcError(f"{system} is neither a system ({', '.join(systems())}) nor a config file.")
    try:
        module = runpy.run_path(str(path))
        config = module["get_config"](data).to_dict()
    except Exception as error:
        raise ErcError(f"{path}: get_config(data) gave no config: {type(error).__name__}: {error}") from error
    variants = module.get("VARIANTS", {})
    if variant is not None and variant not in variants:
        raise ErcError(f"{path.stem} has no variant {variant!r}. It has: {', '.join(variants) or 'none'}.")

    chosen = dict(_parse(override) for override in overrides)
    for changes in (variants.get(variant, {}), chosen):
        _apply(config, changes)
    settings = _checked(config)
    for condition, (holds, keys) in _CONDITIONS.items():
        if not holds(settings) and (idle := [key for key in keys.split() if key in chosen]):
            raise ErcError(f"{idle[0]} has no effect unless {condition}.")
    return settings


def _key_type(key: str) -> Any:
    if key not in KEYS:
        close = difflib.get_close_matches(key, KEYS, n=1)
        hint = f"Did you mean {close[0]}?" if close else f"The keys are: {', '.join(KEYS)}."
        raise ErcError(f"Unknown config key {key!r}. {hint}")
    return KEYS[key]


def _parse(override: str) -> tuple[str, Any]:
    key, equals, text = (part.strip() for part in override.partition("="))
    if not equals:
        raise ErcError(f"Write a setting as KEY=VALUE, not {override!r}.")
    kind = _key_type(key)
    if kind == str | None:
        return key, None if text.lower() in ("null", "none", "") else text
    try:
        return key, _WORDS[text.lower()] if kind is bool else kind(text) if kind in (int, float) else text
    except (KeyError, ValueError):
        return key, text  # _check_value says what was expected


def _apply(config: dict[str, Any], changes: Mapping[str, Any]) -> None:
    if any(changes.get(key) for key in _PRETRAINED_VECTORS):  # naming one kind switches to it
        changes = dict.fromkeys(_PRETRAINED_VECTORS) | dict(changes)
    for key, value in changes.items():
        _key_type(key)
        part, _, name = key.rpartition(".")
        (config.setdefault(part, {}) if part else config)[name] = value


def _checked(config: Mapping[str, Any]) -> Settings:
    for name, value in config.items():
        for key in [f"{name}.{inner}" for inner in value] if isinstance(value, dict) else [name]:
            _key_type(key)
    settings = Settings.from_dict(config)
    for key in KEYS:
        _check_value(key, operator.attrgetter(key)(settings))
    for message, conflict in _CONFLICTS.items():
        if conflict(settings):
            raise ErcError(message)
    return settings


def _check_value(key: str, value: Any) -> None:
    kind = KEYS[key]
    if typing.get_origin(kind) is typing.Literal:
        fits, wanted = value in typing.get_args(kind), "one of " + ", ".join(typing.get_args(kind))
    elif kind in (int, float):
        low, high = _RANGES.get(key, (0, _LARGEST))
        fits = type(value) in (int, kind) and low <= value <= high
        bounds = f"of at least {low}" if high == _LARGEST else f"from {low} to {high}"
        wanted = f"a {'whole ' * (kind is int)}number {bounds}"
    else:
        fits, wanted = isinstance(value, kind), "true or false" if kind is bool else "a name, a path or null"
    if not fits:
        raise ErcError(f"{key} must be {wanted}, not {value!r}.")
