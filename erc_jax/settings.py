"""The typed settings of a run. Each field is a config key; docs/configuration.md explains them."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

Precision = Literal["auto", "float32", "bfloat16"]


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
    view: Literal["turn", "dialogue"] = "turn"
    carry_tokens: int = 48
    dropout: float = 0.1
    freeze_embeddings: bool = True
    freeze_layers: int = 0
    remat: bool = False


@dataclass(frozen=True)
class ContextSettings:
    kind: Literal["none", "fourier", "attention"] = "none"
    window: int = 6
    layers: int = 2
    width: int = 128
    inner: int = 128
    dropout: float = 0.1
    readout: Literal["joined", "target", "mean"] = "joined"
    mixing: Literal["gated", "plain"] = "gated"
    heads: int = 4

    @property
    def reach(self) -> int:
        """How many earlier turns a prediction needs beside its own."""
        return 0 if self.kind == "none" else self.window - 1


@dataclass(frozen=True)
class HeadSettings:
    hidden: int = 0
    dropout: float = 0.1
    intensity: Literal["classes", "squared", "none"] = "classes"
    single_label: bool = False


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
    warmup: float = 0.1
    decay: Literal["linear", "none"] = "linear"
    weight_decay: float = 0.01
    clip: float = 0.0


@dataclass(frozen=True)
class Settings:
    seed: int = 0
    precision: Precision = "auto"
    encoder: EncoderSettings = EncoderSettings()
    context: ContextSettings = ContextSettings()
    head: HeadSettings = HeadSettings()
    train: TrainSettings = TrainSettings()

    @property
    def shard_is_row(self) -> bool:
        """With a fine-tuned encoder and no context, rows need nothing from each other, and a shard is one full row."""
        return self.encoder.fine_tune and self.context.reach == 0

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> "Settings":
        parts: dict[str, Any] = {field.name: field.type for field in dataclasses.fields(cls)}
        return cls(**{key: parts[key](**value) if isinstance(value, dict) else value for key, value in values.items()})
