"""IEMOCAP's transcripts, in the official layout or in the JSON of DAG-ERC and SPCL."""

import re
from pathlib import Path

from erc_jax.data.corpora.corpus import Corpus, Layout, Splits, matching
from erc_jax.data.corpora.dialogue_json import dialogue_json
from erc_jax.data.corpora.rows import Row, line_rows
from erc_jax.data.dialogue import Dialogue, Task, Turn
from erc_jax.data.files.decode import read_text
from erc_jax.errors import ErcError

_LABELS = "angry", "excited", "frustrated", "happy", "neutral", "sad"
_CLASSES = {label[:3]: label for label in _LABELS}  # the corpus' code for each is its first three letters
_CONTEXT_CODES = "dis", "fea", "oth", "sur", "xxx"
_DEV_DIALOGUES = 20
_ID = r"(?P<id>Ses\w+_(?P<speaker>[FM])\d+)"  # ids such as FXX0 mark noises, which nobody rated
_SPOKEN = re.compile(rf"{_ID}\s+\[[^\]]*\]:(?P<text>.*)")
_RATED = re.compile(rf"\[[^\]]*\]\s+{_ID}\s+(?P<code>\w+)")


def _labels(row: Row, column: str) -> tuple[str, ...] | None:
    """Reads codes, and the words that they begin (`hap`, `happy`, `happiness`)."""
    if (written := row.optional(column)) is None:
        return None
    code = row.label(written[:3], [*_CLASSES, *_CONTEXT_CODES])
    return (_CLASSES[code],) if code in _CLASSES else None


def _matches(path: Path, pattern: re.Pattern[str]) -> list[Row]:
    found = [(line.where, pattern.match(line.text("line"))) for line in line_rows(read_text(path), str(path))]
    if not any(match for _, match in found):
        raise ErcError(f"{path}: no line is in IEMOCAP's form, with an id such as Ses01F_impro01_F000.")
    return [Row(where, match.groupdict()) for where, match in found if match]


def _dialogue(transcript: Path) -> Dialogue:
    evaluation = transcript.parents[1] / "EmoEvaluation" / transcript.name
    if not evaluation.is_file():
        raise ErcError(f"{transcript} has no labels: {evaluation} is missing.")
    labels = {row.text("id"): _labels(row, "code") for row in _matches(evaluation, _RATED)}
    rows = _matches(transcript, _SPOKEN)
    return Dialogue(
        transcript.stem, tuple(Turn(row.text("text"), row.text("speaker"), labels.get(row.text("id"))) for row in rows)
    )


def _pattern(session: int, kind: str) -> str:
    return f"Session{session}/dialog/{kind}/*.txt"


def _read(folder: Path) -> Splits:
    *first, fourth, fifth = (
        [_dialogue(path) for path in matching(folder, _pattern(session, "transcriptions"))] for session in range(1, 6)
    )
    train = [dialogue for session in first for dialogue in session] + fourth[:-_DEV_DIALOGUES]
    return {"train": train, "dev": fourth[-_DEV_DIALOGUES:], "test": fifth}


IEMOCAP = Corpus(
    name="iemocap",
    description="Transcripts of acted dialogues between two speakers.",
    language="en",
    task=Task(_LABELS, neutral="neutral"),
    headline="weighted_f1",
    licence="by agreement with USC",
    citation="Busso et al., IEMOCAP, 2008",
    origin="under licence from USC, at https://sail.usc.edu/iemocap/",
    layouts=(
        Layout(tuple(_pattern(n, kind) for n in range(1, 6) for kind in ("transcriptions", "EmoEvaluation")), _read),
        dialogue_json(lambda row: _labels(row, "label")),
    ),
)
