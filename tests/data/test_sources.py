import pytest

from erc_jax.data.dialogue import Dialogue, Task, Turn
from erc_jax.data.labels import check_labels
from erc_jax.data.sources import load_dataset, load_splits
from erc_jax.errors import ErcError


def rows(count, labels=("joy", "Others")):
    return "chat,text,label\n" + "".join(f"{chat},hi,{label}\n" for chat in range(count) for label in labels)


def folder(path, **files):
    for name, content in files.items():
        (path / f"{name}.csv").write_text(content)
    return path


def test_a_lone_file_is_split_by_dialogue_and_keeps_rare_labels(tmp_path):
    path = folder(tmp_path, chats=rows(20) + "rare,hi,fear\nunlabelled,hi,\n") / "chats.csv"
    data = load_dataset(str(path))
    assert (data.name, data.headline) == ("chats", "weighted_f1")
    assert data.task == Task(("fear", "joy", "others"), neutral="others")
    ids = [each.id for split in (data.train, data.dev, data.test) for each in split]
    assert sorted(ids) == sorted([*map(str, range(20)), "rare"])
    assert "rare" in [each.id for each in data.train]
    assert load_dataset(path) == data


def test_the_task_follows_from_the_labels():
    turns = [Turn("a", labels=("10", "2"), intensity={"10": 1, "2": 3}), ("B", "b", "neutral"), "context"]
    data = load_dataset([turns] * 5)
    assert data.task == Task(("neutral", "2", "10"), multi_label=True, intensity=True, neutral="neutral")
    assert data.headline == "macro_f1"


def test_a_folder_of_splits(tmp_path):
    data = load_dataset(folder(tmp_path, my_train=rows(10), val=rows(3), latest=rows(1), test=rows(2, [""])))
    assert (len(data.train), len(data.dev), len(data.test)) == (9, 3, 1)
    assert "test data has no labels" in data.note


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"train": rows(5), "test": rows(1, ["jyo"])}, "test: the train split does not have the label 'jyo'"),
        ({"train": rows(5), "train_old": rows(5)}, "both train.csv and train_old.csv"),
        ({"test": rows(5)}, "no train split"),
        ({"chats": rows(5)}, "no file with train, dev or test"),
        ({"train": rows(5, [""])}, "no labels"),
        ({"train": rows(5, ["joy"])}, "two labels"),
        ({"train": "speaker,text,label\nA,a,joy\nB,b,sad\n"}, "too little.*dialogue=none"),
    ],
)
def test_data_that_cannot_be_trained_on(tmp_path, files, message):
    with pytest.raises(ErcError, match=message):
        load_dataset(folder(tmp_path, **files))


def split_rows(*cells):
    return [dict(zip(("split", "chat", "turn"), row, strict=False), text="hi") for row in cells]


def test_ids_may_start_again_in_each_split():
    loaded = load_splits(split_rows(("Training", 1, 0), ("Training", 1, 1), ("val", 1, 0)))
    assert {name: [len(each.turns) for each in split] for name, split in loaded.splits.items()} == {
        "train": [2],
        "dev": [1],
    }


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([("train", 1, 0), ("test", 1, 1)], "item 2: its dialogue is in both train and test"),
        ([("train", 1), ("test", 1), ("train", 1)], "split=none"),
        ([("train", 1), ("spare", 2)], "item 2, column 'split'"),
    ],
)
def test_bad_split_columns(cells, message):
    with pytest.raises(ErcError, match=message):
        load_splits(split_rows(*cells))


@pytest.mark.parametrize(("labels", "message"), [(("awe",), "label 'awe'"), (("joy", "sad"), "has 2 labels")])
def test_labels_that_a_model_cannot_be_scored_on(labels, message):
    with pytest.raises(ErcError, match=message):
        check_labels([Dialogue("1", (Turn("a", labels=labels),))], Task(("joy", "sad")), "test.csv")


@pytest.mark.parametrize(
    ("data", "columns", "message"),
    [("meldd", None, "no such file, folder or corpus"), ("meld", "text=a", "is a corpus"), (3, None, "Data must be")],
)
def test_data_that_is_not_there(data, columns, message):
    with pytest.raises(ErcError, match=message):
        load_splits(data, columns)


@pytest.mark.parametrize(
    ("name", "dialogues", "turns"),
    [("meld_2019", 280, 2610), ("emorynlp", 79, 984), ("masac", 57, 1580), ("urdu_tweets", 1225, 1225)],
)
def test_corpora_read_as_plain_files(corpora, name, dialogues, turns):
    test = load_splits(corpora / name).splits["test"]
    assert (len(test), sum(turn.labels is not None for each in test for turn in each.turns)) == (dialogues, turns)
