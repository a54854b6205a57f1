"""What settings may be: each key's values, when it counts, and which combinations are refused."""

import dataclasses
import operator
import typing
from collections.abc import Callable, Collection
from typing import Any

from erc_jax.errors import ErcError
from erc_jax.settings import Settings, listed


def _key_types(cls: Any = Settings, prefix: str = "") -> dict[str, Any]:
    types: dict[str, Any] = {}
    for field in dataclasses.fields(cls):
        key = prefix + field.name
        types |= _key_types(field.type, key + ".") if dataclasses.is_dataclass(field.type) else {key: field.type}
    return types


KEYS = _key_types()

# Numbers lie between 0 and _LARGEST, but for these.
_LARGEST = 2**31 - 1
_SHARES = (*(key for key in KEYS if key.endswith("dropout")), "encoder.pooled_share", "train.warmup")
_COUNTS = """encoder.window encoder.subword_width encoder.recurrent_layers encoder.recurrent_width context.window
    context.layers context.inner context.heads futures.tokens train.epochs train.shards train.shard_turns
    train.microbatches"""
_RANGES = {
    **dict.fromkeys(_SHARES, (0, 0.99)),
    **dict.fromkeys(_COUNTS.split(), (1, _LARGEST)),
    "encoder.row_tokens": (8, 8192),
    "context.stretch": (4, 1024),
    **dict.fromkeys(("train.layer_decay", "train.teacher_share"), (0, 1)),
}

_CONTEXT_KEYS = {
    "fourier": "window layers width inner dropout readout mixing",
    "attention": "window layers width inner dropout readout heads",
    "cmn": "window layers width dropout",
    "bclstm": "layers width dropout match readout",
    "dialoguernn": "width inner dropout match readout bidirectional",
    "dialoguegcn": "window layers width inner dropout readout",
    "dag": "layers width dropout",
    "ercmc": "window width dropout heads areas signals positions",
}

Test = Callable[[Settings], object]


def _kind_condition(name: str) -> tuple[str, Test, str]:
    kinds = [kind for kind, names in _CONTEXT_KEYS.items() if name in names.split()]
    return f"context.kind is {' or '.join(kinds)}", lambda s: s.context.kind in kinds, f"context.{name}"


# Keys that count only under a condition. Setting one in vain is an error, not a silent no-op.
_CONDITIONS: list[tuple[str, Test, str]] = [
    (
        "encoder.subwords is above 0",
        lambda s: s.encoder.subwords,
        "encoder.ngrams encoder.subword_width encoder.subword_dropout train.subword_rate",
    ),
    ("encoder.recurrent is none", lambda s: s.encoder.recurrent == "none", "encoder.ngrams"),
    (
        "encoder.recurrent is rnn, lstm or gru",
        lambda s: s.encoder.recurrent != "none",
        "encoder.recurrent_layers encoder.recurrent_width encoder.bidirectional",
    ),
    (
        "encoder.pretrained or encoder.subwords is set",
        lambda s: s.encoder.pretrained or s.encoder.subwords,
        "encoder.row_tokens",
    ),
    (
        "there are frozen vectors",
        lambda s: s.encoder.fasttext or (s.encoder.pretrained and not s.encoder.fine_tune),
        "encoder.vector_dropout",
    ),
    (
        "encoder.fine_tune is true",
        lambda s: s.encoder.fine_tune,
        "encoder.dropout encoder.freeze_embeddings encoder.freeze_layers encoder.remat train.encoder_rate "
        "train.layer_decay",
    ),
    ("encoder.freeze_layers is 0", lambda s: not s.encoder.freeze_layers, "encoder.freeze_embeddings"),
    (
        "encoder.view is dialogue",
        lambda s: s.encoder.view == "dialogue",
        "encoder.carry_tokens encoder.end_marks encoder.pooled_share",
    ),
    ("encoder.view is window", lambda s: s.encoder.view == "window", "encoder.window"),
    (
        "encoder.pretrained is set and encoder.question is not cloze",
        lambda s: s.encoder.pretrained and s.encoder.question != "cloze",
        "encoder.readout",
    ),
    *map(_kind_condition, dict.fromkeys(" ".join(_CONTEXT_KEYS.values()).split())),
    (
        "context.areas names an area",
        lambda s: s.context.kind != "ercmc" or s.context.area_names,
        "context.window context.heads context.signals context.positions",
    ),
    ("the context or a CRF reads whole dialogues", lambda s: s.reach is None, "context.stretch"),
    ("context.areas holds pf", lambda s: s.context.futures, "futures.model futures.tokens futures.decoding"),
    ("head.crf is true", lambda s: s.head.crf, "head.decoder train.crf_rate"),
    ("head.decoder is filtering", lambda s: not (s.head.crf and s.head.decoder == "viterbi"), "head.priors"),
    (
        "the context attends to its dialogue (context.match)",
        lambda s: s.context.match or s.context.kind not in ("bclstm", "dialoguernn"),
        "context.readout",
    ),
    ("the encoder is frozen or there is a context", lambda s: not s.shard_is_row, "train.shard_turns"),
]

_CONFLICTS: dict[str, Test] = {
    "Nothing reads the text: set encoder.pretrained, encoder.fasttext or encoder.subwords.": lambda s: (
        not (s.encoder.pretrained or s.encoder.fasttext or s.encoder.subwords)
    ),
    "encoder.fine_tune needs encoder.pretrained.": lambda s: s.encoder.fine_tune and not s.encoder.pretrained,
    "encoder.recurrent needs encoder.subwords above 0 and encoder.pretrained=null.": lambda s: (
        s.encoder.recurrent != "none" and (s.encoder.pretrained or not s.encoder.subwords)
    ),
    "encoder.view=window needs encoder.pretrained or encoder.recurrent.": lambda s: (
        s.encoder.view == "window" and not s.encoder.pretrained and s.encoder.recurrent == "none"
    ),
    "encoder.view=dialogue needs encoder.pretrained and encoder.readout=mean.": lambda s: (
        s.encoder.view == "dialogue" and not (s.encoder.pretrained and s.encoder.readout == "mean")
    ),
    "encoder.question needs encoder.pretrained and encoder.view=window.": lambda s: (
        s.encoder.question != "none" and not (s.encoder.pretrained and s.encoder.view == "window")
    ),
    "encoder.carry_tokens must be at most half of encoder.row_tokens.": lambda s: (
        s.encoder.view == "dialogue" and 2 * s.encoder.carry_tokens > s.encoder.row_tokens
    ),
    "context.width must be above 0 for this context.": lambda s: (
        not s.context.width and s.context.kind not in ("none", "fourier", "attention", "ercmc")
    ),
    "context.readout=mean is for a Fourier or attention context.": lambda s: (
        s.context.readout == "mean" and s.context.kind in ("bclstm", "dialoguernn", "dialoguegcn")
    ),
    "context.window must be at least 2 for this context.": lambda s: (
        s.context.window < 2 and s.context.kind in ("cmn", "dialoguegcn", "ercmc")
    ),
    "context.areas must be none, or some of c, s, pf and rf with commas between.": lambda s: (
        not _some_of(s.context.areas, "c s pf rf")
    ),
    "context.signals must be one or more of h, s and t with commas between.": lambda s: (
        not (listed(s.context.signals) and _some_of(s.context.signals, "h s t"))
    ),
    "Pseudo futures are read alone, so the area pf needs encoder.view=turn.": lambda s: (
        s.context.futures and s.encoder.view != "turn"
    ),
    "A CRF scores whole paths, not labels, so head.crf needs head.class_weights=none.": lambda s: (
        s.head.crf and s.head.class_weights.lower() != "none"
    ),
    "train.shards must be a multiple of train.microbatches.": lambda s: s.train.shards % s.train.microbatches,
}


class NoEffect(ErcError):
    def __init__(self, key: str, condition: str) -> None:
        super().__init__(f"{key} has no effect unless {condition}.")
        self.key = key


def check(settings: Settings, chosen: Collection[str]) -> None:
    """`chosen` holds the keys that the user set."""
    for key in KEYS:
        _check_value(key, operator.attrgetter(key)(settings))
    for message, conflict in _CONFLICTS.items():
        if conflict(settings):
            raise ErcError(message)
    for condition, holds, keys in _CONDITIONS:
        if not holds(settings) and (idle := [key for key in keys.split() if key in chosen]):
            raise NoEffect(idle[0], condition)


def _some_of(value: str, known: str) -> bool:
    return len(set(listed(value)) & set(known.split())) == len(listed(value))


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
        fits, wanted = isinstance(value, kind), {bool: "true or false", str: "text"}.get(kind, "a name, a path or null")
    if not fits:
        raise ErcError(f"{key} must be {wanted}, not {value!r}.")
