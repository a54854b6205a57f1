"""MELD, in its present release and in that of 2019."""

import dataclasses
from pathlib import Path

from ftfy.fixes import fix_c1_controls

from erc_jax.data.corpora.corpus import Corpus, file_a_split
from erc_jax.data.corpora.rows import Row, gather, table_rows
from erc_jax.data.dialogue import Dialogue, Task, Turn

DATA_ADDRESS = "https://raw.githubusercontent.com/declare-lab/MELD/2d2011b409d3ca2d7e94460cd007d434b1d0a102/data"
_LABELS = "anger", "disgust", "fear", "joy", "neutral", "sadness", "surprise"


def _mended(cell: str) -> str:
    """The release of 2019 holds Windows-1252 punctuation as control characters, and a few no-break spaces."""
    return fix_c1_controls(cell).replace("\xa0", " ").strip()  # last, since the control for an ellipsis is a space


def _turn(row: Row) -> Turn:
    text, speaker = _mended(row.cells["Utterance"]), _mended(row.cells["Speaker"])
    return Turn(text, speaker or None, row.one_label("Emotion", _LABELS))


def _read(path: Path) -> list[Dialogue]:
    rows = table_rows(path, ["Utterance", "Speaker", "Emotion", "Dialogue_ID", "Utterance_ID"])
    return gather(rows, ["Dialogue_ID"], "Utterance_ID", _turn)


MELD = Corpus(
    name="meld",
    description="Scenes of the TV show Friends, with several speakers.",
    language="en",
    task=Task(_LABELS, neutral="neutral"),
    headline="weighted_f1",
    licence="GPL-3.0",
    citation="Poria et al., MELD, ACL 2019",
    origin="from https://github.com/declare-lab/MELD, folder data/MELD",
    layouts=(file_a_split(_read, train="train_sent_emo.csv", dev="dev_sent_emo.csv", test="test_sent_emo.csv"),),
    downloads={
        f"{DATA_ADDRESS}/MELD/{split}_sent_emo.csv": checksum
        for split, checksum in {
            "train": "d2fa2d6529cf03cac2989efec05c9b27d8fd2f4c8fc5974c7ae88aa537fa02db",
            "dev": "2e89c6f8aa182d6f62f8c6331aece905ac7273ca4999660bfb5213e1d0370c1c",
            "test": "8d37103938f7067600839fe29d5a114a6cd1bcdafb75bec101e06464c5006888",
        }.items()
    },
)

MELD_2019 = dataclasses.replace(
    MELD,
    name="meld_2019",
    description="MELD's older release, which loads to the same dialogues as meld.",
    origin="from the history of https://github.com/declare-lab/MELD, folder data/MELD (or use meld, which is the same)",
    downloads={},
)
