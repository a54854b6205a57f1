"""Config files, variants and overrides, read once into checked Settings."""

import dataclasses
import difflib
import operator
import runpy
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ml_collections import ConfigDict

from erc_jax.config_rules import KEYS, NoEffect, check
from erc_jax.errors import ErcError
from erc_jax.inference.description import is_model, stored_settings
from erc_jax.settings import Settings

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"  # reads English, Hindi and Urdu

_PRETRAINED_VECTORS = ("encoder.pretrained", "encoder.fasttext")
# These tasks train on a set enriched with emotions, and are published as being for use where 85% of turns show none.
_PRIORS = {"emocontext": "dev", "cutec": "others:0.85"}
_WORDS = {"true": True, "false": False}
# How an earlier run's encoder learned to read, and so must go on reading.
_READING = [
    f"encoder.{name}"
    for name in ("view", "window", "question", "readout", "row_tokens", "carry_tokens", "end_marks", "pooled_share")
]
# Of a model that is trained on, what its weights and vocabularies fix, and what is only a better default.
_ADJUSTABLE = [
    key
    for key in KEYS
    if key.endswith(("dropout", "rate", "layer_decay", "remat", "decoder", "lexicon")) or "freeze" in key
]
_FIXED = [
    key
    for key in KEYS
    if key.startswith(("encoder.", "context.", "futures.", "head.hidden", "head.crf")) and key not in _ADJUSTABLE
]
_GOING_ON_RATE = 2e-5  # at 1e-4, a few hundred turns make an encoder forget more than they teach it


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


def fine_tuned_config(data: str, english_rate: float = 3e-5) -> ConfigDict:
    """A start for systems that fine-tune: roberta-base for the English corpora, else the multilingual MiniLM."""
    from erc_jax.data.corpora import is_corpus, language

    config, english = base_config(), is_corpus(data) and language(data) == "en"
    config.encoder.pretrained = "FacebookAI/roberta-base" if english else MULTILINGUAL
    config.encoder.fine_tune = True
    config.train.encoder_rate = english_rate if english else 1e-4
    return config


def read_settings(
    system: str,
    data: str,
    *,
    variant: str | None = None,
    overrides: Iterable[str] = (),
    start: Path | None = None,
    taught: bool = False,
) -> Settings:
    """Applies the named variant, then `KEY=VALUE` overrides, to a system's config for `data`.

    To go on from the model at `start`, its encoder, context and rates replace the config's.
    """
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
    if data in _PRIORS and config.get("head", {}).get("priors", "auto") == "auto":
        _apply(config, {"head.priors": _PRIORS[data]})
    for changes in (variants.get(variant, {}), chosen):
        _apply(config, _implied(config, changes) | changes)
    if start is not None:
        _apply(config, _inherited(start, config, chosen))
    for name, value in config.items():
        for key in [f"{name}.{inner}" for inner in value] if isinstance(value, dict) else [name]:
            _key_type(key)
    settings = Settings.from_dict(config)
    check(settings, chosen)
    if "train.teacher_share" in chosen and not taught:
        raise NoEffect("train.teacher_share", "there is a --teacher")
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
    except KeyError, ValueError:
        return key, text  # _check_value says what was expected


def _implied(config: dict[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Naming an encoder switches to it. A frozen one pools early only if an earlier run taught it to."""
    implied: dict[str, Any] = {"encoder.pooled_share": 0.0} if changes.get("encoder.fine_tune") is False else {}
    if any(changes.get(key) for key in _PRETRAINED_VECTORS):
        implied |= dict.fromkeys(_PRETRAINED_VECTORS)
    if name := changes.get("encoder.pretrained"):
        if config.get("encoder", {}).get("recurrent", "none") != "none":
            implied |= {"encoder.recurrent": "none", "encoder.subwords": 0, "encoder.fine_tune": True}
        if is_model(Path(name).expanduser()):
            implied |= _values(stored_settings(Path(name).expanduser()), _READING)
            if changes.get("context.kind", config.get("context", {}).get("kind", "none")) != "none":
                implied["encoder.fine_tune"] = False
    return implied


def _inherited(start: Path, config: dict[str, Any], chosen: Mapping[str, Any]) -> dict[str, Any]:
    stored = stored_settings(start)
    if config.get("context", {}).get("kind", "none") != stored.context.kind:
        raise ErcError(
            f"{start} has context.kind={stored.context.kind}. Name the system that trained it, or set that key."
        )
    fixed = _values(stored, _FIXED)
    for key, value in chosen.items():
        if fixed.get(key, value) != value:
            raise ErcError(f"{start} has {key}={fixed[key]}, which --from cannot change.")
    gentle = {"train.encoder_rate": min(stored.train.encoder_rate, _GOING_ON_RATE)}
    return fixed | _values(stored, _ADJUSTABLE) | gentle | dict(chosen)


def _values(settings: Settings, keys: Iterable[str]) -> dict[str, Any]:
    return {key: operator.attrgetter(key)(settings) for key in keys}


def _apply(config: dict[str, Any], changes: Mapping[str, Any]) -> None:
    for key, value in changes.items():
        _key_type(key)
        part, _, name = key.rpartition(".")
        (config.setdefault(part, {}) if part else config)[name] = value
