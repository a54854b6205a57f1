"""EmoHinD, which is GoEmotions translated to Hindi, and a partial copy of it."""

import dataclasses
from pathlib import Path

from erc_jax.data.corpora.corpus import Corpus, file_a_split
from erc_jax.data.corpora.goemotions import GOEMOTIONS, read_numbered
from erc_jax.data.dialogue import Dialogue


def _read(path: Path) -> list[Dialogue]:
    return read_numbered(path, "text", "labels")


EMOHIND = Corpus(
    name="emohind",
    description="GoEmotions, translated to Hindi by machine.",
    language="hi",
    task=GOEMOTIONS.task,
    headline="macro_roc_auc",
    licence="see its Kaggle page",
    citation="Shome, EmoHinD, 2021",
    origin="from the Kaggle data set debadityashome/emohi58k-finegrained-hindi-emotion-datatext",
    layouts=(file_a_split(_read, train="emoHi-train.csv", dev="emoHi-valid.csv", test="emoHi-test.csv"),),
)

EMOHIND_PARTIAL = dataclasses.replace(
    EMOHIND,
    name="emohind_partial",
    description="A third party's copy of EmoHinD's dev and test files, with one label kept of each text's several.",
    licence="CC BY 4.0, second-hand",
    origin=f"{EMOHIND.origin} (with all three of its files, use emohind)",
    layouts=(file_a_split(_read, train="emoHi-valid.csv", test="emoHi-test.csv"),),
    note="A partial copy of EmoHinD, whose dev file serves for training. Scores are not comparable with the paper's.",
)
