"""The typed settings of a run. Each field is a config key; docs/configuration.md explains them."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

Precision = Literal["auto", "float32", "bfloat16"]


def listed(names: str) -> tuple[str, ...]:
    """The names in a setting such as "c,s,pf"; "none" holds none."""
    return tuple(name for name in names.lower().replace(",", " ").split() if name != "none")


@dataclass(frozen=True)
class EncoderSettings:
    pretrained: str | None = None
    fasttext: str | None = None
    vector_dropout: float = 0.0
    subwords: int = 0
    ngrams: int = 12_000
    subword_width: int = 32
    subword_dropout: float = 0.5
    row_tokens: int = 256
    fine_tune: bool = False
    view: Literal["turn", "window", "dialogue"] = "turn"
    window: int = 4
    question: Literal["none", "cloze", "direct"] = "none"
    readout: Literal["mean", "first"] = "mean"
    carry_tokens: int = 48
    end_marks: bool = True
    pooled_share: float = 0.0
    dropout: float = 0.1
    freeze_embeddings: bool = True
    freeze_layers: int = 0
    remat: bool = False
    recurrent: Literal["none", "rnn", "lstm", "gru"] = "none"
    recurrent_layers: int = 2
    recurrent_width: int = 100
    bidirectional: bool = False

    @property
    def reads_rows(self) -> bool:
        """Whether the network itself reads token sequences, which are then most of its work."""
        return self.fine_tune or self.recurrent != "none"

    @property
    def names(self) -> bool:
        """Whether speakers' names are part of the text."""
        return self.view != "turn" and self.pretrained is not None

    @property
    def pooling(self) -> str:
        return "mask" if self.question == "cloze" else self.readout

    @property
    def pools_early(self) -> bool:
        return self.view == "dialogue" and self.pooled_share > 0

    def pooled_layers(self, layers: int) -> int:
        """How many of the top layers work on one vector a turn."""
        return int(self.pooled_share * layers) if self.pools_early else 0


@dataclass(frozen=True)
class FutureSettings:
    model: str = "microsoft/DialoGPT-medium"
    tokens: int = 128
    decoding: Literal["greedy", "sampled"] = "greedy"


@dataclass(frozen=True)
class ContextSettings:
    kind: Literal["none", "fourier", "attention", "cmn", "bclstm", "dialoguernn", "dialoguegcn", "dag", "ercmc"] = (
        "none"
    )
    window: int = 6
    layers: int = 2
    width: int = 128
    inner: int = 128
    dropout: float = 0.1
    readout: Literal["joined", "target", "mean"] = "joined"
    mixing: Literal["gated", "plain"] = "gated"
    heads: int = 4
    match: bool = False
    bidirectional: bool = False
    areas: str = "c,s"
    signals: str = "h,s,t"
    positions: Literal["none", "sinusoidal", "learned", "relative"] = "relative"
    stretch: int = 128

    @property
    def reach(self) -> int | None:
        """How many earlier turns a prediction needs beside its own, or None if it needs the whole dialogue."""
        return {"none": 0, **dict.fromkeys(("fourier", "attention", "cmn"), self.window - 1)}.get(self.kind)

    @property
    def area_names(self) -> tuple[str, ...]:
        return listed(self.areas) if self.kind == "ercmc" else ()

    @property
    def futures(self) -> int:
        """How many turns are generated after each real one."""
        return self.window - 1 if "pf" in self.area_names else 0

    @property
    def causal(self) -> bool:
        both_ways = self.kind in ("bclstm", "dialoguegcn") or (self.kind == "dialoguernn" and self.bidirectional)
        return not both_ways and "rf" not in self.area_names


@dataclass(frozen=True)
class HeadSettings:
    hidden: int = 0
    dropout: float = 0.1
    intensity: Literal["classes", "squared", "none"] = "classes"
    single_label: bool = False
    crf: bool = False
    decoder: Literal["filtering", "viterbi"] = "filtering"
    # A stopped student's run knows its teacher by a digest of this repr, so new keys stay out of it.
    lexicon: bool = dataclasses.field(default=False, repr=False)
    class_weights: str = "none"
    priors: str = "auto"


@dataclass(frozen=True)
class TrainSettings:
    epochs: int = 6
    patience: int = 5
    shards: int = 4
    shard_turns: int = 8
    microbatches: int = 1
    rate: float = 1e-3
    subword_rate: float = 2e-3
    encoder_rate: float = 3e-5
    layer_decay: float = 1.0
    crf_rate: float = 1e-3
    warmup: float = 0.1
    decay: Literal["linear", "exponential", "none"] = "linear"
    weight_decay: float = 0.01
    clip: float = 0.0
    teacher_share: float = 0.7
    shard_weights: bool = False
    checkpoint_minutes: float = 10.0


@dataclass(frozen=True)
class Settings:
    seed: int = 0
    precision: Precision = "auto"
    encoder: EncoderSettings = EncoderSettings()
    context: ContextSettings = ContextSettings()
    futures: FutureSettings = FutureSettings()
    head: HeadSettings = HeadSettings()
    train: TrainSettings = TrainSettings()

    @property
    def reach(self) -> int | None:
        """As the context's, but that a CRF needs the whole dialogue."""
        return None if self.head.crf else self.context.reach

    @property
    def causal(self) -> bool:
        return self.context.causal and not (self.head.crf and self.head.decoder == "viterbi")

    @property
    def shard_is_row(self) -> bool:
        """With no context, token rows need nothing from each other, and a shard is one full row."""
        return self.encoder.reads_rows and self.reach == 0

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> "Settings":
        parts: dict[str, Any] = {field.name: field.type for field in dataclasses.fields(cls)}
        return cls(**{key: parts[key](**value) if isinstance(value, dict) else value for key, value in values.items()})
