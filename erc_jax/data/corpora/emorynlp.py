"""EmoryNLP: the CSV that MELD's authors made, the publisher's JSON, and the JSON of DAG-ERC and SPCL."""

import dataclasses
import re
from pathlib import Path

from erc_jax.data.corpora.corpus import Corpus, file_a_split
from erc_jax.data.corpora.dialogue_json import dialogue_json
from erc_jax.data.corpora.meld import DATA_ADDRESS
from erc_jax.data.corpora.rows import Row, gather, json_rows, read_json, table_rows
from erc_jax.data.dialogue import Dialogue, Task, Turn

_LABELS = "joyful", "mad", "neutral", "peaceful", "powerful", "sad", "scared"
_SCENE = "Season", "Episode", "Scene_ID"
_QUOTED_NAME = re.compile(r"""(['"])(.*?)\1""")


def _csv_turn(row: Row) -> Turn:
    written = row.text(
        "Speaker"
    )  # a Python list of names; those who speak at once are one speaker, as in dialogue_json
    names = [name for _, name in _QUOTED_NAME.findall(written)] if written.startswith("[") else [written]
    return Turn(row.text("Utterance"), " ".join(names) or None, row.one_label("Emotion", _LABELS))


def _read_csv(path: Path) -> list[Dialogue]:
    rows = table_rows(path, ["Utterance", "Speaker", "Emotion", "Utterance_ID", *_SCENE])
    return gather(rows, _SCENE, "Utterance_ID", _csv_turn)


def _json_turn(row: Row) -> Turn:
    speaker = " ".join(map(str, row.items("speakers"))) or None
    return Turn(row.text("transcript"), speaker, row.one_label("emotion", _LABELS))


def _read_json(path: Path) -> list[Dialogue]:
    season = read_json(path)
    episodes = json_rows(season.get("episodes") if isinstance(season, dict) else None, str(path), "episode")
    scenes = [scene for episode in episodes for scene in json_rows(episode.items("scenes"), episode.where, "scene")]
    return [
        Dialogue(
            scene.required("scene_id"),
            tuple(map(_json_turn, json_rows(scene.items("utterances"), scene.where, "turn"))),
        )
        for scene in scenes
    ]


EMORYNLP = Corpus(
    name="emorynlp",
    description="Scenes of the TV show Friends: the CSV release, a subset of the publisher's JSON.",
    language="en",
    task=Task(_LABELS, neutral="neutral"),
    headline="weighted_f1",
    licence="GPL-3.0",
    citation="Zahiri and Choi, Emotion Detection on TV Show Transcripts, 2018",
    origin="from https://github.com/declare-lab/MELD, folder data/emorynlp",
    layouts=(file_a_split(_read_csv, **{split: f"emorynlp_{split}_final.csv" for split in ("train", "dev", "test")}),),
    downloads={
        f"{DATA_ADDRESS}/emorynlp/emorynlp_{split}_final.csv": checksum
        for split, checksum in {
            "train": "462c66c333783adb801836d12d1424f48489bef4fb8ddfec7fbb2f08ce8211d5",
            "dev": "20edc9d5917fe705b17b849f7f288e495d4132a60353a6247c3800445bdf8734",
            "test": "dbc4b5638acd12c92a5f48def829e04f1c765cddffb4eedbe34216312e0d2d78",
        }.items()
    },
    note="EmoryNLP's CSV release. Scores are not comparable with those on its larger JSON release.",
)

_SCORED_FILES = {"dev": "emotion-detection-dev.json", "test": "emotion-detection-tst.json"}

EMORYNLP_JSON = dataclasses.replace(
    EMORYNLP,
    name="emorynlp/json",
    folder="emorynlp_json",
    description="All of EmoryNLP, in the publisher's JSON.",
    licence="Apache-2.0",
    origin="from https://github.com/emorynlp/emotion-detection, folder json",
    layouts=(
        file_a_split(_read_json, train="emotion-detection-trn.json", **_SCORED_FILES),
        file_a_split(_read_json, **_SCORED_FILES),  # enough to score a model on
    ),
    downloads={},  # the training file's checksum is not known
    note="EmoryNLP's JSON release. Scores are not comparable with those on its smaller CSV release.",
)

EMORYNLP_DIALOGUE_JSON = dataclasses.replace(
    EMORYNLP_JSON,
    name="emorynlp/dialogue_json",
    folder="dialogue_json",
    description="All of EmoryNLP, in the JSON that DAG-ERC and SPCL read.",
    origin="from the EmoryNLP data of DAG-ERC (Shen et al., ACL 2021)",
    layouts=(dialogue_json(lambda row: row.one_label("label", _LABELS)),),
)
