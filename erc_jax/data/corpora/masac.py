"""MaSaC, as used in SemEval-2024 task 10."""

from pathlib import Path

from erc_jax.data.corpora.corpus import Corpus, file_a_split
from erc_jax.data.corpora.rows import Row, json_rows, read_json
from erc_jax.data.dialogue import Dialogue, Task, Turn

_REPOSITORY = "LCS2-IIITD/EDiReF-SemEval2024"
_ADDRESS = f"https://raw.githubusercontent.com/{_REPOSITORY}/b28a3673b2561ffc7d5b11149266bf8b63cba5ab/Data/Task%20A"
_LABELS = "anger", "contempt", "disgust", "fear", "joy", "neutral", "sadness", "surprise"


def _turns(dialogue: Row) -> tuple[Turn, ...]:
    keys = "utterances", "speakers", "labels" if "labels" in dialogue.cells else "emotions"
    lists = [dialogue.items(key) for key in keys]
    if len({len(items) for items in lists}) > 1 or not lists[0]:
        raise dialogue.error(f"the lists {', '.join(keys)} are empty or differ in length")
    rows = json_rows(
        [dict(zip(keys, cells, strict=True)) for cells in zip(*lists, strict=True)], dialogue.where, "turn"
    )
    return tuple(
        Turn(row.text("utterances"), row.optional("speakers"), row.one_label(keys[2], _LABELS)) for row in rows
    )


def _read(path: Path) -> list[Dialogue]:
    dialogues = json_rows(read_json(path), str(path), "dialogue")
    return [Dialogue(str(index), _turns(dialogue)) for index, dialogue in enumerate(dialogues)]


MASAC = Corpus(
    name="masac",
    description="Scenes of an Indian TV comedy, in romanised Hindi mixed with English.",
    language="hi-Latn",
    task=Task(_LABELS, neutral="neutral"),
    headline="weighted_f1",
    licence="none stated",
    citation="Kumar et al., SemEval-2024 task 10",
    origin=f"from https://github.com/{_REPOSITORY}, folder Data/Task A",
    layouts=(file_a_split(_read, train="MaSaC_train_erc.json", dev="MaSaC_val_erc.json", test="MaSaC_test_erc.json"),),
    downloads={
        f"{_ADDRESS}/MaSaC_train_erc.json": "706389108fb623d38be766ffa8f2bec9717c4c0e2e7d25424a2a7b1b43ff830d",
        f"{_ADDRESS}/MaSaC_val_erc.json": "0a72eb6f85ca8444d59ceb6f9c4bcde7e9048a75baeda43ae10c37d8d84d8d3a",
        f"{_ADDRESS}/MaSaC_test_erc.json": "d175388bf47088afb6f7625e57b35cc9dabe12219b5ec14a525f220895cbab41",
    },
)
