"""Ashraf et al.'s tweets in Urdu."""

from pathlib import Path

from erc_jax.data.corpora.corpus import Corpus, file_a_split
from erc_jax.data.corpora.rows import Row, singles, table_rows
from erc_jax.data.dialogue import Dialogue, Task, Turn

_REPOSITORY = "Noman712/Mutilabel_Emotion_Detection_Urdu"
_ADDRESS = f"https://raw.githubusercontent.com/{_REPOSITORY}/95eddaec0f9953880dbe1f5bc086293a6bb7ee5a/dataset"
_COLUMNS = {
    "anger": "غصہ",
    "disgust": "نفرت",
    "fear": "خوف",
    "happiness": "خوشی",
    "sadness": "اداسی",
    "surprise": "حیرت",
}


def _turn(row: Row) -> Turn:
    marks = {label: row.number(column) for label, column in _COLUMNS.items()}
    if max(marks.values()) > 1:
        raise row.error("an emotion's column holds neither 0 nor 1")
    return Turn(row.text("Sentences"), labels=tuple(label for label, mark in marks.items() if mark))


def _read(path: Path) -> list[Dialogue]:
    return singles(map(_turn, table_rows(path, ["Sentences", *_COLUMNS.values()])))


URDU_TWEETS = Corpus(
    name="urdu_tweets",
    description="Single tweets in Urdu, each with any number of emotions.",
    language="ur",
    task=Task(tuple(_COLUMNS), multi_label=True),
    headline="macro_f1",
    licence="none stated",
    citation="Ashraf et al., PeerJ Computer Science 2022",
    origin=f"from https://github.com/{_REPOSITORY}, folder dataset",
    layouts=(file_a_split(_read, train="train_ds_final.csv", test="test_ds_final.csv"),),
    downloads={
        f"{_ADDRESS}/train_ds_final.csv": "acf3188ebe12e7c764afccf0916cdf562b861eef089321e03de8f086a14bd100",
        f"{_ADDRESS}/test_ds_final.csv": "7af6424b1299f407f93cade7bc1091d28046c38352950ff36e1012318b26264f",
    },
)
