import pytest

from erc_jax.errors import ErcError


def test_named_columns_win_and_are_reported(load):
    loaded = load("Ref,text,Free Text,Mood,emotion\n7,no,yes,calm,joy\n", "text=free_text, dialogue=Ref, label=Mood")
    [dialogue] = loaded.splits["all"]
    assert (dialogue.id, dialogue.turns[0].text, dialogue.turns[0].labels) == ("7", "yes", ("calm",))
    assert "Columns: text=Free Text, dialogue=Ref, labels=Mood." in loaded.how
    assert "Other columns: 'text', 'emotion'." in loaded.how


def test_the_option_that_an_ambiguous_file_suggests_settles_it(load, read):
    content = "message,body\na,b\n"
    with pytest.raises(ErcError, match='--columns "text=message"'):
        load(content)
    assert read(content, columns="text=message") == [["a"]]


def test_emotion_comes_before_sentiment(read):
    assert read("text,sentiment,emotion\na,positive,joy\n", "labels") == [[("joy",)]]
    assert read("text,sentiment,joy,anger\na,positive,1,0\n", "labels") == [[("joy",)]]
    assert read("text,sentiment\na,positive\n", "labels") == [[("positive",)]]


def test_flags_are_not_taken_for_labels(load, read):
    assert load("text,is_bot,flagged\na,0,1\nb,1,0\n").task is None
    content = "text,joy,anger,unclear\na,1,0,0\nb,0,1,1\n"
    with pytest.raises(ErcError, match=r"'unclear'.*labels=joy\+anger"):
        load(content)
    assert read(content, "labels", columns="labels=joy+anger") == [[("joy",)], [("anger",)]]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("txt=a", "cannot read 'txt=a'"),
        ("text", "cannot read"),
        ("text=a,text=b", "each role once"),
        ("dates=ymd", "dmy"),
        ("text=none", "must name"),
        ("text=body", "no column 'body'"),
        ("speaker=from", "no column 'from'. Its columns are 'text', 'label'"),
    ],
)
def test_bad_options(load, columns, message):
    with pytest.raises(ErcError, match=message):
        load("text,label\na,joy\n", columns)
