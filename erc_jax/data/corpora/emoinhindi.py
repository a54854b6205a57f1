"""EmoInHindi, and the bundled sample in its layout."""

import dataclasses
import re
from pathlib import Path

from erc_jax.data.corpora.corpus import Corpus, Layout, Splits, matching
from erc_jax.data.corpora.rows import Row, gather, table_rows, whole_number
from erc_jax.data.dialogue import MAX_INTENSITY, Task, Turn

_PAPER_LABELS = (
    *("anger", "annoyed", "anticipation", "apprehensive", "compassion", "confident", "disgusted", "fear"),
    *("grateful", "guilty", "hopeful", "impressed", "joy", "neutral", "sad", "surprised"),
)
_COLUMNS = "utterance", "dialogueId", "utterance_no", "authorRole", "emotions", "emoIntensity"


def _turn(row: Row, names: tuple[str, ...]) -> Turn:
    labels = [row.label(label, names) for label in _listed(row, "emotions")]
    levels = [whole_number(level) for level in _listed(row, "emoIntensity")]
    if len(labels) != len(levels):
        raise row.error(f"there are {len(labels)} emotions but {len(levels)} intensities")
    intensity: dict[str, int] = {}
    for label, level in zip(labels, levels, strict=True):
        lowest = 0 if label == "neutral" else 1
        if level is None or not lowest <= level <= MAX_INTENSITY:
            raise row.error(f"the intensity of {label} is not a whole number from {lowest} to {MAX_INTENSITY}")
        intensity[label] = 0 if label == "neutral" else max(level, intensity.get(label, 0))  # a label can repeat
    role = row.text("authorRole").lower() or None
    return Turn(row.text("utterance"), role, tuple(intensity) or None, intensity or None)


def _listed(row: Row, column: str) -> list[str]:
    """Reads `sad,anger`, and `['sad', 'anger']` as a data frame saves it."""
    items = (item.strip("[]'\" ") for item in re.split("[,;|]", row.text(column)))
    return [item for item in items if item]


def _layout(pattern: str, names: tuple[str, ...]) -> Layout:
    def read(folder: Path) -> Splits:
        rows = (row for path in matching(folder, pattern) for row in table_rows(path, _COLUMNS))
        return {"train": gather(rows, ["dialogueId"], "utterance_no", lambda row: _turn(row, names))}

    return Layout((pattern,), read)


_LABELS = tuple(sorted((*_PAPER_LABELS, "confused")))

EMOINHINDI = Corpus(
    name="emoinhindi",
    description="Counselling dialogues in Hindi, with several emotions a turn and their intensities.",
    language="hi",
    task=Task(_LABELS, multi_label=True, intensity=True, neutral="neutral"),
    headline="micro_f1",
    licence="by request to its authors",
    citation="Singh et al., EmoInHindi, LREC 2022",
    origin="through the request form at https://github.com/priyanshu-profile/EmoInHindi",
    layouts=(_layout("LREC_EmoInHindi.csv", _LABELS),),
    held_out=0.2,
)

SAMPLE = dataclasses.replace(
    EMOINHINDI,
    name="sample",
    description="Counselling dialogues in Hindi: model-written, model-labelled and only for trying the tool.",
    task=dataclasses.replace(EMOINHINDI.task, labels=_PAPER_LABELS),
    licence="Apache-2.0",
    citation="",
    origin="by installing erc-jax again",
    layouts=(_layout("*.csv", _PAPER_LABELS),),
    bundled=Path(__file__).parent / "sample",
    note="The sample is model-written and model-labelled. It is only for trying the tool.",
)
