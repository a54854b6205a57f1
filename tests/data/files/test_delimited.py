import csv
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from erc_jax.errors import ErcError

texts = st.text("ab ,;|\t\n\"'=कی😀\x85\u2028", min_size=1).map(lambda text: f"x{text}x")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(texts, min_size=1, max_size=5), st.sampled_from(",;\t|"), st.sampled_from(["\n", "\r\n"]))
def test_what_a_csv_writer_writes_is_read_back(read, cells, separator, line_end):
    stream = io.StringIO()
    rows = [("chat_id", "text", "label"), *((1, cell, "joy") for cell in cells)]
    csv.writer(stream, delimiter=separator, lineterminator=line_end).writerows(rows)
    assert read(stream.getvalue()) == [cells]


@pytest.mark.parametrize(
    "content",
    [
        "sep=;\nchat;text\n1;hi\n1;null\n",
        "Messages\n\nchat,text\n1,hi\n1,null\n",
        'chat, text\r1, "hi"\r1, null\r',
        "chat,text,note\n1,hi\n1,null,x,,\n",
        "chat,text\n1,hi\nchat,text\n1,null\nTotal,\n",
        ",chat,text,\n0,1,hi,\n1,1.0,null,\n",
    ],
)
def test_untidy_tables(read, content):
    assert read(content) == [["hi", "null"]]


def test_tabs_with_no_quoting_do_not_swallow_rows(read):
    assert read('text\tlabel\n"open\tjoy\nshut"\tsad\n', name="a.tsv") == [['"open'], ['shut"']]


def test_a_quoted_header_means_quoted_turns(read):
    assert read('"id"\t"turn1"\t"turn2"\t"label"\n"0"\t"a"\t"b"\t"joy"\n', name="a.tsv") == [["a", "b"]]


def test_no_header(read):
    assert read("hi, you\t4,27\tx\nbye\t2\ty\n", "labels", columns="text=1,labels=2") == [[("4", "27")], [("2",)]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("chat,text,label\n1,ok,joy\n1,my secret, sadly,sad\n", "row 3: has 4 cell"),
        ("chat,speaker,text\n1,A,my\nsecret\n", "row 3: has 1 cell"),
        ('chat,text\n1,ok\n1,"my secret\n1,ok\n', "row 3: a double quote"),
        ("chat,text,text\n1,my secret,b\n", r"'text', 'text \(3\)'"),
        ("my secret is out,joy\nanother,sad\n", "no text column in its first rows"),
        ("ref,kind,words\n1,message,my secret\n", "no text column among 'ref'"),
        ("dialogue,speaker,words\n1,A,my secret\n", "no text column"),
        ("chat,text\n", "holds no turns"),
    ],
)
def test_mistakes_are_named_and_quote_no_text(load, content, message):
    with pytest.raises(ErcError, match=message) as caught:
        load(content)
    assert "secret" not in str(caught.value)
