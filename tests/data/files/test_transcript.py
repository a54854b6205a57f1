import pytest


@pytest.fixture
def turns(load):
    def run(content):
        dialogues = load(content, name="chat.txt").splits["all"]
        return [[(turn.speaker, turn.text) for turn in dialogue.turns] for dialogue in dialogues]

    return run


def test_colons_in_the_text_make_no_speaker(turns):
    content = (
        "Dr. Asha Rao: note: see\nhttps://example.org/a:b\nat 10:30 ok :)\nरवि:ठीक है\n\n\n---\nعلی : text, time, user\n"
    )
    assert turns(content) == [
        [("Dr. Asha Rao", "note: see\nhttps://example.org/a:b\nat 10:30 ok :)"), ("रवि", "ठीक है")],
        [("علی", "text, time, user")],
    ]


@pytest.mark.parametrize("stamp", ["12/03/2025, 10:15 - ", "3/12/25, 9:15\u202fpm - ", "\u200e[12/03/25, 10:15:01] "])
def test_whatsapp_exports(turns, stamp):
    content = f"{stamp}Messages are encrypted.\n{stamp}+92 300 0000000: list\n\nmilk: two\n{stamp}Asha, work: ok\n"
    assert turns(content) == [[("+92 300 0000000", "list\nmilk: two"), ("Asha, work", "ok")]]


def test_lines_with_no_names_stand_alone(turns):
    assert turns("I am sad\nso very sad\nreason: rain\n") == [
        [(None, text)] for text in ("I am sad", "so very sad", "reason: rain")
    ]


def test_a_tab_after_the_name(turns):
    assert turns("A:\thi\nB:\tbye\n") == [[("A", "hi"), ("B", "bye")]]
