import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from erc_jax.errors import ErcError


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.permutations([(chat, turn) for chat in "xyz" for turn in (0, 2, 10)]))
def test_the_order_of_numbered_rows_does_not_matter(read, rows):
    content = "chat,turn,text\n" + "".join(f"{chat},{turn},{chat}{turn}\n" for chat, turn in rows)
    assert sorted(read(content)) == [[f"{chat}0", f"{chat}2", f"{chat}10"] for chat in "xyz"]


def test_ids_are_names(load):
    dialogues = load("chat,text\n007,a\n7,b\n7.0,c\nNA,d\n").splits["all"]
    assert [(each.id, len(each.turns)) for each in dialogues] == [("007", 1), ("7", 2), ("NA", 1)]


@pytest.mark.parametrize(
    ("content", "columns", "expected"),
    [
        ("chat,text\n1,a\n,b\n2,c\n", None, "ab c"),  # merged cells
        ("id,text\n1,a\n1,b\n2,c\n", None, "ab c"),
        ("id,speaker,text\n1,A,a\n2,B,b\n", None, "ab"),
        ("text\na\nb\n", None, "a b"),
        ("text\na\nb\n", "dialogue=all", "ab"),
        ("speaker,text\nA,a\nB,b\n", "dialogue=none", "a b"),
        ("turn,text\n1,a\n2,b\n1,c\n1,d\n", None, "ab c d"),
        ("season,episode,scene_id,text\n1,1,1,a\n1,1,1,b\n1,2,1,c\n", None, "ab c"),
        ("chat,turn,speaker,text\n1,2,A,c\n1,1,A,a\n1,1,B,b\n", None, "abc"),
        ("chat,turn_id,text\n1,t10,b\n1,t9,a\n", None, "ab"),
        ("chat,turn_id,text\n1,f3a9c,a\n1,0b2ee,b\n", None, "ab"),
        ("chat,turn,time,text\n1,1,10:00,a\n1,2,09:00,b\n", None, "ab"),
        ("chat,turn,time,text\n1,1,10:00,a\n1,2,09:00,b\n", "time=time", "ba"),
        ("chat,date,time,text\n1,2025-03-02,00:01,b\n1,2025-03-01,23:59,a\n", None, "ab"),
        ("chat,date,text\n1,01/02/2025,a\n1,02/01/2025,b\n", "dates=dmy", "ba"),
        ("chat,date,text\n1,01/02/2025,a\n1,02/01/2025,b\n", "dates=mdy", "ab"),
    ],
)
def test_grouping_and_order(read, content, columns, expected):
    assert " ".join(map("".join, read(content, columns=columns))) == expected


def test_posts_by_a_crowd_are_not_one_conversation(read):
    assert len(read("user,text\n" + "".join(f"u{index},hi\n" for index in range(60)))) == 60


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("2025-03-01T09:59:59.5Z", "2025-03-01T09:59:59.75Z"),
        ("2025-03-01T10:00:00+05:30", "2025-03-01T09:00:00-01:00"),
        ("9:05 AM", "12:05 p.m."),
        ("3/1/25 12:30 AM", "3/1/25 1:00 AM"),
        ("28.02.2025 10:00", "01.03.2025 09:00"),
        ("02/28/2025", "03/01/2025"),
        ("Fri, 28 Feb 2025 10:00:00 GMT", "March 1st, 2025 at 9:00"),
        ("28-Feb-25", "1-Sept-25"),
        ("00:09:57,256", "00:21:00,049"),
        ("999999999", "1740823200.5"),
    ],
)
def test_spellings_of_time(read, earlier, later):
    assert read(f'chat,time,text\n1,"{later}",b\n1,"{earlier}",a\n') == [["a", "b"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("chat,date,text\n1,01/02/2025,a\n1,02/01/2025,b\n", "row 2.*dates=dmy"),
        ("chat,time,text\n1,23:59,a\n1,00:01,b\n", "midnight"),
        ("chat,time,text\n1,05:30,a\n1,1:00:10,b\n", "minutes with hours"),
        ("chat,time,text\n1,10:00,a\n1,later,b\n", "row 3.*time=none"),
        ("chat,turn,text\n1,1,a\n1,1,b\n", "row 3.*as row 2"),
        ("chat,turn,text\n1,1,a\n1,,b\n", "row 3.*turn=none"),
        ("chat,text\n1,a\n1,b\n,c\n", "row 4: the dialogue id"),
    ],
)
def test_doubtful_order_is_refused(load, content, message):
    with pytest.raises(ErcError, match=message):
        load(content)
