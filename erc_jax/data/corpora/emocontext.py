"""EmoContext (SemEval-2019 task 3) and CUTEC, its translation to Urdu: three turns, of which the last is labelled."""

import dataclasses
from pathlib import Path

from erc_jax.data.corpora.corpus import Corpus, file_a_split
from erc_jax.data.corpora.rows import Row, table_rows
from erc_jax.data.dialogue import Dialogue, Task, Turn

_LABELS = "angry", "happy", "others", "sad"


def _turns(row: Row) -> tuple[Turn, ...]:
    last = Turn(row.text("turn3"), "A", row.one_label("label", _LABELS))
    return Turn(row.text("turn1"), "A"), Turn(row.text("turn2"), "B"), last


def _read(path: Path) -> list[Dialogue]:
    rows = table_rows(path, ["turn1", "turn2", "turn3", "label"])
    return [Dialogue(str(index), _turns(row)) for index, row in enumerate(rows)]


EMOCONTEXT = Corpus(
    name="emocontext",
    description="Chats of three turns between a person and a bot; the last turn is labelled.",
    language="en",
    task=Task(_LABELS, neutral="others"),
    headline="micro_f1_without_neutral",
    licence="for the task's participants",
    citation="Chatterjee et al., SemEval-2019 task 3",
    origin="from the organisers of SemEval-2019 task 3",
    layouts=(file_a_split(_read, train="train.txt", dev="dev.txt", test="test.txt"),),
)

CUTEC = dataclasses.replace(
    EMOCONTEXT,
    name="cutec",
    description="EmoContext, translated to Urdu.",
    language="ur",
    headline="weighted_f1",
    licence="CC BY 4.0, as announced in its paper",
    citation="Vardag et al., 2022",
    origin="from the authors of CUTEC (Vardag et al., 2022)",
    layouts=(file_a_split(_read, train="train.txt", test="test.txt"),),
    held_out=0.2,
)
