"""GoEmotions."""

from pathlib import Path

from erc_jax.data.corpora.corpus import Corpus, file_a_split
from erc_jax.data.corpora.rows import Row, singles, table_rows
from erc_jax.data.dialogue import Dialogue, Task, Turn

_ADDRESS = "https://github.com/google-research/google-research/raw/master/goemotions/data"
_NUMBERED = (
    *("admiration", "amusement", "anger", "annoyance", "approval", "caring", "confusion", "curiosity", "desire"),
    *("disappointment", "disapproval", "disgust", "embarrassment", "excitement", "fear", "gratitude", "grief", "joy"),
    *("love", "nervousness", "optimism", "pride", "realization", "relief", "remorse", "sadness", "surprise", "neutral"),
)


def read_numbered(path: Path, text: str, labels: str) -> list[Dialogue]:
    """Reads single texts whose labels are written `8,20`, as here, or `[ 8 20]`, as in EmoHinD."""

    def turn(row: Row) -> Turn:
        numbers = row.required(labels).strip("[]").replace(",", " ").split()
        return Turn(row.text(text), labels=tuple(dict.fromkeys(row.numbered_label(n, _NUMBERED) for n in numbers)))

    return singles(map(turn, table_rows(path, [text, labels])))


def _read(path: Path) -> list[Dialogue]:
    return read_numbered(path, "1", "2")


GOEMOTIONS = Corpus(
    name="goemotions",
    description="Single Reddit comments, each with one or more of 28 labels.",
    language="en",
    task=Task(_NUMBERED, multi_label=True, neutral="neutral"),
    headline="macro_f1",
    licence="CC BY 4.0",
    citation="Demszky et al., GoEmotions, ACL 2020",
    origin="from https://github.com/google-research/google-research, folder goemotions/data",
    layouts=(file_a_split(_read, train="train.tsv", dev="dev.tsv", test="test.tsv"),),
    downloads={
        f"{_ADDRESS}/train.tsv": "1c254a142be5c00e80d819b9ae1bbd36d94b2eeb8f4b1271846508d57e57d9c5",
        f"{_ADDRESS}/dev.tsv": "575489c079c9de1097062a01738f998590d6b7ead66dd1c9fd1d2ba01fd8bc62",
        f"{_ADDRESS}/test.tsv": "0587b2dd8b27b97352adbfc3fb083d46005c8946657fdc2b1ca8b1cc7f1f8be4",
    },
)
