"""Each corpus' parsing, on invented files."""

import io
import json
import zipfile

import pytest

from erc_jax.data.corpora import load_corpus, published_splits
from erc_jax.data.dialogue import Dialogue, Turn
from erc_jax.errors import ErcError

SPLITS = "train", "dev", "test"


def turns(name, split="test"):
    return [list(dialogue.turns) for dialogue in published_splits(name)[split]]


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


@pytest.mark.parametrize(
    "save",
    [str.encode, lambda text: text.encode("cp1252"), lambda text: text.encode("cp1252").decode("latin-1").encode()],
    ids=["present", "windows", "2019"],
)
def test_meld(put, tiny_meld, save):
    for name, text in tiny_meld.items():
        put(f"meld/{name}", save(text))
    assert load_corpus("meld").dev == [
        Dialogue(
            "dev-4", (Turn("Wait, what is that?", "Ida", ("fear",)), Turn("It’s the kettle…", "Noor", ("surprise",)))
        ),
        Dialogue("dev-2", (Turn("Tea?", "Noor", ("neutral",)),)),
    ]


def test_emorynlp_tells_scenes_apart_and_joins_speakers(put):
    for split in SPLITS:
        put(
            f"emorynlp/emorynlp_{split}_final.csv",
            "Utterance,Speaker,Emotion,Scene_ID,Utterance_ID,Season,Episode\n"
            'Hello.,"[\'Ann\', ""O\'Neil""]",Joyful,1,1,1,12\nGo.,[\'Ann\'],Mad,1,1,11,2\n',
        )
    assert turns("emorynlp") == [[Turn("Hello.", "Ann O'Neil", ("joyful",))], [Turn("Go.", "Ann", ("mad",))]]


def test_emorynlp_json_is_trained_on_only_with_its_training_file(put):
    scene = {"scene_id": "s1", "utterances": [{"speakers": ["Ann"], "transcript": "Go.", "emotion": "Mad"}]}
    season = json.dumps({"episodes": [{"scenes": [scene]}]})
    for part in "dev", "tst":
        put(f"emorynlp_json/emotion-detection-{part}.json", season)
    assert turns("emorynlp/json") == [[Turn("Go.", "Ann", ("mad",))]]
    with pytest.raises(ErcError, match=r"no training file.*emotion-detection-trn\.json"):
        load_corpus("emorynlp/json")
    put("emorynlp_json/emotion-detection-trn.json", season)
    assert [dialogue.id for dialogue in load_corpus("emorynlp/json").train] == ["train-s1"]


def daily_files(part, labels="0 4 6 \r\n"):
    return {
        f"{part}/dialogues_{part}.txt": "Hi . __eou__ Oh\u2028good ! __eou__ Really ? __eou__\r\n",
        f"{part}/dialogues_emotion_{part}.txt": labels,
    }


DAILY_PARTS = "train", "validation", "test"
DAILY_ZIPS = {f"{part}.zip": zipped(daily_files(part)) for part in DAILY_PARTS}


@pytest.mark.parametrize(
    "files",
    [
        DAILY_ZIPS,
        {"ijcnlp_dailydialog.zip": zipped({f"ijcnlp_dailydialog/{name}": part for name, part in DAILY_ZIPS.items()})},
        {name: text for part in DAILY_PARTS for name, text in daily_files(part).items()},
    ],
    ids=["three zips", "one zip", "unpacked"],
)
def test_dailydialog(put, files):
    for name, content in files.items():
        put(f"dailydialog/{name}", content)
    assert turns("dailydialog") == [
        [
            Turn("Hi .", "A", ("neutral",)),
            Turn("Oh\u2028good !", "B", ("happiness",)),
            Turn("Really ?", "A", ("surprise",)),
        ]
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (DAILY_ZIPS["test.zip"][:60], r"test\.zip: this zip is damaged"),
        (zipped({"other.txt": ""}), r"test\.zip lacks dialogues_test\.txt"),
        (zipped(daily_files("test", "0 4\n")), r"dialogues_test\.txt, line 1: there are 3 turns, but 2 labels"),
        (zipped(daily_files("test", "0 4 7\n")), r"emotion_test\.txt, line 1: a label is not a number from 0 to 6"),
        (zipped(daily_files("test", "0 4 6\n1\n")), "have 1 and 2 lines"),
    ],
    ids=range(5),
)
def test_a_bad_dailydialog(put, content, message):
    for name, part in (DAILY_ZIPS | {"test.zip": content}).items():
        put(f"dailydialog/{name}", part)
    with pytest.raises(ErcError, match=message):
        load_corpus("dailydialog")


def test_goemotions_is_quoted_and_has_no_header(put):
    for split in SPLITS:
        put(f"goemotions/{split}.tsv", '"She said ""no"",\tok"\t2,27\taaa\nNA\t0\tbbb\n')
    assert turns("goemotions") == [
        [Turn('She said "no",\tok', labels=("anger", "neutral"))],
        [Turn("NA", labels=("admiration",))],
    ]


def test_emohind(put):
    for part in "train", "valid", "test":
        put(f"emohind/emoHi-{part}.csv", ",id,labels,text\n0,aaa,[ 8 20],काश बारिश हो\n1,bbb,[27],ठीक है\n")
    assert turns("emohind") == [
        [Turn("काश बारिश हो", labels=("desire", "optimism"))],
        [Turn("ठीक है", labels=("neutral",))],
    ]


def test_emohind_partial_trains_on_its_valid_file(put):
    put("emohind_partial/emoHi-valid.csv", "labels,text\n" + "17,वाह\n" * 10)
    put("emohind_partial/emoHi-test.csv", "labels,text\n25,उफ़\n")
    data = load_corpus("emohind_partial")
    assert [len(data.train), len(data.dev), len(data.test)] == [9, 1, 1]
    assert data.train[0].turns == (Turn("वाह", labels=("joy",)),)


def test_emocontext_has_no_quoting(put):
    rows = 'id\tturn1\tturn2\tturn3\tlabel\n0\t"well\tso, what\tugh\tangry\n1\thi\t"hi" you\tfine"\tothers\n'
    for split in SPLITS:
        put(f"emocontext/{split}.txt", rows)
    assert turns("emocontext") == [
        [Turn('"well', "A"), Turn("so, what", "B"), Turn("ugh", "A", ("angry",))],
        [Turn("hi", "A"), Turn('"hi" you', "B"), Turn('fine"', "A", ("others",))],
    ]


def test_cutec_holds_out_a_fifth_of_train(put):
    rows = "id\tturn1\tturn2\tturn3\tlabel\n" + "".join(f"{n}\tسلام\tجی\tبہت خوب\tHappy\n" for n in range(10))
    put("cutec/train.txt", rows)
    put("cutec/Test.TSV", rows)
    data = load_corpus("cutec")
    assert [len(data.train), len(data.dev), len(data.test)] == [8, 2, 10]
    assert data.dev[0].turns[2] == Turn("بہت خوب", "A", ("happy",))


def test_urdu_tweets(put):
    for split in "train", "test":
        rows = "\ufeffSentences,غصہ,نفرت,خوف,اداسی,حیرت,خوشی\r\nواہ,0,0,0,0,1,1\r\nآج پیر ہے,0,0,0,0,0,0\r\n"
        put(f"urdu_tweets/{split}_ds_final.csv", rows)
    assert turns("urdu_tweets") == [[Turn("واہ", labels=("happiness", "surprise"))], [Turn("آج پیر ہے", labels=())]]


def put_masac(put, test):
    for part in "train", "val":
        put(f"masac/MaSaC_{part}_erc.json", '[{"speakers": ["a"], "utterances": ["haan"], "emotions": ["joy"]}]')
    put("masac/MaSaC_test_erc.json", test)


def test_masac(put):
    put_masac(put, '[{"speakers": ["a", NaN], "utterances": ["kya", "chalo"], "labels": ["fear", "contempt"]}]')
    assert turns("masac") == [[Turn("kya", "a", ("fear",)), Turn("chalo", None, ("contempt",))]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[{"speakers": ["a"', "line 1, column 19: this is not JSON"),
        ("{}", "expected a list with an object for each dialogue"),
        ("[]", "test split: there are no labelled turns"),
        ('[{"speakers": [], "utterances": ["x"], "labels": ["joy"]}]', "dialogue 1: the lists .* differ in length"),
        ('[{"speakers": ["a"], "utterances": [7], "labels": ["joy"]}]', "dialogue 1, turn 1: there is no text"),
    ],
)
def test_bad_json(put, content, message):
    put_masac(put, content)
    with pytest.raises(ErcError, match=message):
        load_corpus("masac")


def test_iemocap_official(put):
    for session, count in enumerate([2, 1, 1, 23, 3], 1):
        for number in range(count):
            name, folder = f"Ses0{session}F_impro{number:02}", f"iemocap/Session{session}/dialog"
            spoken = (
                f"{name}_M000 [001.0-002.0]: Look: a [LAUGHTER] cat.\nF: Hm.\n{name}_FXX0 [002.0-002.5]: [BREATHING]\n"
                f"{name}_F000 [003.0-004.0]: Where?\n{name}_F001 [005.0-006.0]: Not again.\n"
            )
            rated = (
                f"% [START_TIME - END_TIME] TURN_NAME EMOTION [V, A, D]\n\n[3.0 - 4.0]\t{name}_F000\txxx\t[2, 2, 2]\n"
                f"C-E1:\tAnger;\t()\n[5.0 - 6.0]\t{name}_F001\tfru\t[1, 3, 3]\n"
                f"[1.0 - 2.0]\t{name}_M000\texc\t[4, 4, 3]\n"
            )
            put(f"{folder}/transcriptions/{name}.txt", spoken)
            put(f"{folder}/transcriptions/._{name}.txt", b"\x00\x05\x16\x07")
            evaluation = put(f"{folder}/EmoEvaluation/{name}.txt", rated)
    data = load_corpus("iemocap")
    assert [len(data.train), len(data.dev), len(data.test)] == [7, 20, 3]
    assert data.dev[0] == Dialogue(
        "Ses04F_impro03",
        (
            Turn("Look: a [LAUGHTER] cat.", "M", ("excited",)),
            Turn("Where?", "F"),
            Turn("Not again.", "F", ("frustrated",)),
        ),
    )
    evaluation.unlink()
    with pytest.raises(ErcError, match=r"EmoEvaluation.Ses05F_impro02\.txt is missing"):
        load_corpus("iemocap")


def test_iemocap_as_dialogue_json(put):
    written = [{"text": "Hi", "speaker": "F", **label} for label in ({"label": "hap"}, {}, {"label": "Frustrated"})]
    for split in SPLITS:
        put(f"iemocap/{split}_data.json", json.dumps([written]))
    assert turns("iemocap") == [[Turn("Hi", "F", ("happy",)), Turn("Hi", "F"), Turn("Hi", "F", ("frustrated",))]]
