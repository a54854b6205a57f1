"""What a model says about one turn."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Prediction:
    dialogue: str
    turn: int  # counted from 0 in its dialogue
    speaker: str | None
    text: str
    labels: tuple[str, ...]  # the most probable first
    probabilities: dict[str, float]
    intensity: dict[str, int] | None  # for each of `labels`; None if the model was not trained on intensities
