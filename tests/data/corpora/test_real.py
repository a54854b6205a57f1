"""The real corpora, against their published sizes. Skipped without $ERC_CORPORA."""

import hashlib
import shutil
from collections import Counter

import pytest

from erc_jax.data.corpora import CORPORA, load_corpus, published_splits
from erc_jax.data.corpora.copies import find_copy

SIZES = {  # dialogues and turns
    "meld": {"train": (1038, 9989), "dev": (114, 1109), "test": (280, 2610)},
    "emorynlp": {"train": (659, 7551), "dev": (89, 954), "test": (79, 984)},
    "emorynlp/json": {"train": (713, 9934), "dev": (99, 1344), "test": (85, 1328)},
    "emorynlp/dialogue_json": {"train": (713, 9934), "dev": (99, 1344), "test": (85, 1328)},
    "dailydialog": {"train": (11118, 87170), "dev": (1000, 8069), "test": (1000, 7740)},
    "goemotions": {"train": (43410, 43410), "dev": (5426, 5426), "test": (5427, 5427)},
    "masac": {"train": (343, 8506), "dev": (46, 1354), "test": (57, 1580)},
    "urdu_tweets": {"train": (4818, 4818), "test": (1225, 1225)},
    "emohind_partial": {"train": (5426, 5426), "test": (5427, 5427)},
}


@pytest.fixture
def real(corpora):
    def read(name):
        if not (corpora / (CORPORA[name].folder or name)).is_dir():
            pytest.skip(f"no copy of {name}")
        return published_splits(name)

    return read


def turns(dialogues):
    return [turn for dialogue in dialogues for turn in dialogue.turns]


@pytest.mark.parametrize("name", SIZES)
def test_sizes_labels_and_ids(real, name):
    splits = real(name)
    expected = dict(SIZES[name])
    if name == "emorynlp/json" and "train" not in splits:
        del expected["train"]
    assert {split: (len(found), len(turns(found))) for split, found in splits.items()} == expected
    dialogues = [dialogue for found in splits.values() for dialogue in found]
    assert len({dialogue.id for dialogue in dialogues}) == len(dialogues)
    assert {label for turn in turns(dialogues) for label in turn.labels} == set(CORPORA[name].task.labels)

    checksums = {address.rsplit("/", 1)[1]: checksum for address, checksum in CORPORA[name].downloads.items()}
    for path in find_copy(CORPORA[name]).files:
        if path.name in checksums:
            assert hashlib.sha256(path.read_bytes()).hexdigest() == checksums[path.name]


def test_meld_test_labels(real):
    counts = Counter(turn.labels[0] for turn in turns(real("meld")["test"]))
    assert counts == {
        "neutral": 1256,
        "joy": 402,
        "anger": 345,
        "surprise": 281,
        "sadness": 208,
        "disgust": 68,
        "fear": 50,
    }


def test_meld_2019_is_meld_under_either_name(real, corpora, tmp_path, monkeypatch):
    meld = real("meld")
    assert real("meld_2019") == meld
    shutil.copytree(corpora / "meld_2019", tmp_path / "meld")
    monkeypatch.setenv("ERC_CORPORA", str(tmp_path))
    assert published_splits("meld") == meld


def test_both_json_releases_of_emorynlp_agree(real):
    publisher, passed_on = real("emorynlp/json"), real("emorynlp/dialogue_json")
    for split, dialogues in publisher.items():
        assert [dialogue.turns for dialogue in dialogues] == [dialogue.turns for dialogue in passed_on[split]]


def test_urdu_tweets_keep_those_with_no_emotion_and_get_a_dev_set(real):
    splits = real("urdu_tweets")
    assert sum(turn.labels == () for turn in turns(splits["train"] + splits["test"])) == 353
    data = load_corpus("urdu_tweets")
    assert (len(data.train), len(data.dev), data.test) == (4336, 482, splits["test"])
