import pytest
from hypothesis import given
from hypothesis import strategies as st

from erc_jax.data.files.labelling import Labelling, majority
from erc_jax.errors import ErcError


@pytest.mark.parametrize(
    ("cell", "labels"),
    [
        ("Joy; SAD", ("joy", "sad")),
        ("joy|joy", ("joy",)),
        ("['joy', 'no emotion']", ("joy", "no emotion")),
        ("[ 8 20]", ("8", "20")),
        ("3.0", ("3",)),
        ("0", ("0",)),
        ("[]", ()),
        ("None", ("none",)),
        ("N/A", None),
        ("", None),
    ],
)
def test_a_cell_of_labels(read, cell, labels):
    assert read(f'text,label\na,"{cell}"\n', "labels") == [[labels]]


@pytest.mark.parametrize(
    ("cells", "intensity"),
    [
        ('"sad,fear","2.0,high"', {"sad": 2, "fear": 3}),
        ('"sad:2, fear (3)",', {"sad": 2, "fear": 3}),
        ("\"sad,fear\",\"{'fear': 3, 'sad': 2}\"", {"sad": 2, "fear": 3}),
        ("neutral,1", {"neutral": 0}),
        ("sad,", None),
    ],
)
def test_intensities(read, cells, intensity):
    assert read(f"text,emotions,intensity\na,{cells}\n", "intensity") == [[intensity]]


def test_a_column_for_each_label(read):
    content = "text,is_sad,Emotion_Joy\na,TRUE,x\nb,no,\nc,,\n"
    assert read(content, "labels") == [[("joy", "sad")], [()], [None]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,label,intensity\na,joy,7\n", "row 2, column 'intensity'.*0 to 3"),
        ('text,label\na,"joy:2,sad"\n', "row 2: some labels have an intensity"),
        ("text,joy,sad\na,1,0\nb,0.4,1\n", "row 3, column 'joy'"),
        ('text,labels\na,"[0, 1, 0]"\n', "names no label"),
        ("text,label1,label2\na,joy,sad\n", r"raters=label1\+label2.*labels=label1\+label2"),
    ],
)
def test_bad_labels(load, content, message):
    with pytest.raises(ErcError, match=message):
        load(content)


def test_labels_in_several_columns_all_hold(read):
    content = "text,label1,label2\na,joy,sad\nb,joy,\n"
    assert read(content, "labels", columns="labels=label1+label2") == [[("joy", "sad")], [("joy",)]]


BY_COLUMN = "chat,text,rater_1,rater_2,rater_3\n1,ok,joy,joy,sad\n1,ok,joy,sad,\n"
BY_ROW = "chat,text,annotator,label\n1,ok,p,joy\n1,ok,p,joy\n1,ok,q,joy\n1,ok,q,sad\n1,ok,r,sad\n"
BY_NUMBER = "chat,turn,text,rater,label\n1,2,ok,p,joy\n1,1,ok,p,joy\n1,1,ok,q,joy\n1,1,ok,r,sad\n1,2,ok,q,sad\n"


@pytest.mark.parametrize("content", [BY_COLUMN, BY_ROW, BY_NUMBER])
def test_raters_are_merged_by_majority(load, content):
    loaded = load(content)
    assert [turn.labels for turn in loaded.splits["all"][0].turns] == [("joy",), None]
    assert sorted(loaded.ratings) == [[("joy",), ("joy",), ("sad",)], [("joy",), ("sad",)]]
    assert any("1 turn(s) with no majority" in sentence for sentence in loaded.how)


def test_agreed_labels_stand_beside_the_raters(load):
    loaded = load("text,label,rater_a,rater_b\nok,fear,joy,joy\n")
    assert loaded.splits["all"][0].turns[0].labels == ("fear",)
    assert loaded.ratings == [[("joy",), ("joy",)]]


@given(st.lists(st.dictionaries(st.sampled_from("abc"), st.integers(1, 3)), min_size=1))
def test_majority_against_counting(votes):
    merged = majority(Labelling(tuple(vote), vote) for vote in votes)
    assert set(merged.labels or ()) == {label for label in "abc" if sum(label in v for v in votes) > len(votes) / 2}
    for label in merged.labels or ():
        levels = sorted(vote[label] for vote in votes if label in vote)
        assert merged.intensity[label] == levels[(len(levels) - 1) // 2]
