import csv
import json
import stat
from types import SimpleNamespace

import pytest
import typer
from typer.testing import CliRunner

from erc_jax.commands.translate import translate
from erc_jax.data.sources import load_dataset, load_splits
from erc_jax.errors import ErcError
from erc_jax.translation import job
from erc_jax.translation.doubts import Translation
from erc_jax.translation.journal import open_journal

DEVANAGARI = {ord("a") + place: 0x915 + place for place in range(26)}
TEXTS = ["plz come😊", "Hello. I am unsure", "Hello.", "=1+1 keep", "Hello.", "👍", 'hard, "very"\nhard']


def hindi(text):
    return " ".join(word if word == "keep" else word.translate(DEVANAGARI) for word in text.lower().split())


def write_data(path, texts):
    turns = [
        {"speaker": "AB"[place % 2], "text": text, "labels": ["joy", "fear"][: place % 3] if place != 3 else None}
        for place, text in enumerate(texts)
    ]
    turns = [turn | {"intensity": dict.fromkeys(turn["labels"] or (), 2) or None} for turn in turns]
    lines = [json.dumps({"id": "007", "split": split, "turns": turns}) for split in ("train", "dev", "test")]
    path.write_text("\n".join(lines))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_data(tmp_path / "chats.jsonl", TEXTS)
    return tmp_path


@pytest.fixture
def fake(folder, monkeypatch):
    """Stands in for the models: the first is unsure of "unsure" and "hard", the second only of "hard"."""
    seen = SimpleNamespace(loaded=[], batches=[], stop_at=None)

    def load(name, source, target):
        if target == "xx":
            raise ErcError("no such language")
        seen.loaded.append(name)

        def run(batch):
            if len(seen.batches) == seen.stop_at:
                raise KeyboardInterrupt
            seen.batches.append((name, batch))
            if name == "second":
                return [Translation("दूसरा", 0.1 if "hard" in text else 0.8) for text in batch]
            return [
                Translation("", 0.9, "empty")
                if text == "void"
                else Translation(hindi(text), 0.4 if "unsure" in text else 0.3 if "hard" in text else 0.9)
                for text in batch
            ]

        return run

    monkeypatch.setattr(job, "_load_model", load)
    return seen


def run(*options):
    app = typer.Typer()
    app.command()(translate)
    arguments = ["chats.jsonl", "--to", "hi", "--output", "hi.jsonl", *options]
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def texts():
    return [turn.text for turn in load_splits("hi.jsonl").splits["test"][0].turns]


def review(folder):
    with (folder / "hi.review.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def save(path, rows, encoding="utf-8-sig", delimiter=","):
    with path.open("w", encoding=encoding, errors="replace", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)


def test_only_the_words_change_and_the_output_trains(fake):
    assert run().stdout == ""
    before, after = load_dataset("chats.jsonl"), load_dataset("hi.jsonl")
    assert after.task == before.task
    for split in ("train", "dev", "test"):
        (old,), (new,) = getattr(before, split), getattr(after, split)
        assert new.id == "007"
        for a, b in zip(old.turns, new.turns, strict=True):
            assert (b.speaker, b.labels, b.intensity) == (a.speaker, a.labels, a.intensity)
    assert texts() == [hindi(text) for text in ["please come 😊", *TEXTS[1:]]]


def test_each_sentence_goes_once_in_order_of_length(fake):
    run("--batch-size", "4")
    assert [len(batch) for _, batch in fake.batches] == [4, 2]
    sent = [text for _, batch in fake.batches for text in batch]
    assert sent == sorted(dict.fromkeys(sent), key=len, reverse=True)


def test_the_second_model_gets_the_doubts_and_the_surer_one_wins(fake, folder):
    run("--second-model", "second")
    assert fake.batches[1] == ("second", ['hard, "very"', "I am unsure", "hard"])
    assert texts()[1] == hindi("Hello.") + " दूसरा"
    assert texts()[-1] == hindi(TEXTS[-1])
    assert [(row["first_seen"], row["confidence"], row["reasons"], row["source"]) for row in review(folder)] == [
        ("train, dialogue 007, turn 6", "0.30", "low confidence", TEXTS[-1]),
        ("train, dialogue 007, turn 3", "0.90", "kept words: keep", "'=1+1 keep"),
    ]


def test_an_empty_translation_keeps_the_source_and_goes_to_review(fake, folder):
    write_data(folder / "chats.jsonl", ["void", "fine"])
    run()
    assert texts() == ["void", hindi("fine")]
    assert [row["reasons"] for row in review(folder)] == ["empty"]


def test_a_users_shorthand_replaces_the_english_list(fake, folder):
    (folder / "mine.txt").write_text("come = arrive")
    run("--shorthand", "mine.txt")
    assert texts()[0] == hindi("plz arrive 😊")


@pytest.mark.parametrize("stop_at", range(5))
def test_resuming_repeats_no_work_and_changes_nothing(fake, folder, stop_at):
    options = "--second-model", "second", "--batch-size", "2"
    run(*options, "--output", "whole.jsonl")
    whole, fake.batches, fake.stop_at = fake.batches, [], stop_at
    assert run(*options).exit_code != 0
    assert not (folder / "hi.jsonl").exists()
    fake.stop_at = None
    run(*options)
    assert fake.batches == whole
    for suffix in (".jsonl", ".review.csv"):
        assert (folder / f"hi{suffix}").read_bytes() == (folder / f"whole{suffix}").read_bytes()
    assert stat.S_IMODE((folder / "hi.progress").stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("options", "changed"),
    [
        (["--to", "ur"], "languages"),
        (["--model", "other"], "models"),
        (["--second-model", "second"], "models"),
        (["--threshold", "0.5"], "threshold"),
        (["--shorthand", "mine.txt"], "shorthand"),
        (["--columns", "speaker=none"], "data"),
    ],
)
def test_a_different_job_is_not_resumed(fake, folder, options, changed):
    (folder / "mine.txt").write_text("np = no problem")
    run()
    with pytest.raises(ErcError, match=f"different {changed}\\."):
        run(*options)


def test_a_mistyped_first_command_binds_nothing(fake):
    with pytest.raises(ErcError, match="no such language"):
        run("--to", "xx")
    assert run().exit_code == run("--to", "hi_IN", "--batch-size", "1").exit_code == 0


def test_no_file_of_the_users_is_overwritten(fake, folder):
    with pytest.raises(ErcError, match="already exists"):
        run("--output", "chats.jsonl")
    run()
    (folder / "hi.jsonl").write_text("edited")
    with pytest.raises(ErcError, match="not as this job wrote it"):
        run()
    assert (folder / "hi.jsonl").read_text() == "edited"


def test_two_jobs_cannot_share_an_output(fake, folder):
    with open_journal(folder / "hi.progress", {}), pytest.raises(ErcError, match="another `erc translate`"):
        run()


@pytest.mark.parametrize(("options", "message"), [(["--to", "EN"], "both 'en'"), (["--output", "hi.csv"], "jsonl")])
def test_mistaken_options(fake, options, message):
    with pytest.raises(ErcError, match=message):
        run(*options)


@pytest.mark.parametrize(
    ("suffix", "encoding", "delimiter"), [(".csv", "utf-8-sig", ","), (".csv", "utf-8", ";"), (".txt", "utf-16", "\t")]
)
def test_corrections_merge_as_spreadsheets_save_them(fake, folder, suffix, encoding, delimiter):
    run()
    expected, rows = texts(), review(folder)
    rows[0]["correction"], rows[2]["correction"] = ' कठिन, "बहुत" ', "'=1+1 रखो"
    path = folder / f"hi.review{suffix}"
    save(path, [{"Notes": "seen"} | row for row in reversed(rows)], encoding, delimiter)
    saved = path.read_bytes()
    result = run()
    expected[6], expected[3] = 'कठिन, "बहुत"', "=1+1 रखो"
    assert texts() == expected
    assert "2 of them corrected" in result.stderr and "In doubt: 1." in result.stderr
    assert len(fake.loaded) == 1 and path.read_bytes() == saved


@pytest.mark.parametrize(
    ("change", "encoding", "message"),
    [
        ({"translation": "नया"}, "utf-8", "row 2: .* belongs under `correction`"),
        ({"correction": "नया"}, "cp1252", "row 2: .* save it as CSV UTF-8"),
        ({"id": "t1", "correction": "नया"}, "utf-8", "row 2: its id"),
    ],
)
def test_a_spoiled_review_changes_nothing(fake, folder, change, encoding, message):
    run()
    before, rows = texts(), review(folder)
    save(folder / "hi.review.csv", [rows[0] | change, *rows[1:]], encoding)
    with pytest.raises(ErcError, match=message):
        run()
    assert texts() == before


def test_copies_of_the_review_must_agree(fake, folder):
    run()
    row = review(folder)[0]
    save(folder / "hi.review.csv", [row | {"correction": "एक"}])
    save(folder / "hi.review.tsv", [row | {"correction": "दो"}], delimiter="\t")
    with pytest.raises(ErcError, match="different correction"):
        run()


@pytest.mark.hub
def test_english_to_german_with_t5(folder):
    pytest.importorskip("transformers")
    write_data(folder / "chats.jsonl", ["The house is wonderful 😍", "thx! Good morning.", "I like नमस्ते"])
    with pytest.raises(ErcError, match="It translates en to de, en to fr, en to ro"):
        run("--model", "google-t5/t5-small")
    run("--model", "google-t5/t5-small", "--to", "de")
    first, second, _ = texts()
    assert first.startswith("Das Haus ist wunder") and first.endswith(" 😍")
    assert "dank" in second.lower() and "Guten Morgen" in second
    reasons = {row["source"]: row["reasons"] for row in review(folder)}
    assert "unknown to the model" in reasons["I like नमस्ते"]
    assert "The house is wonderful 😍" not in reasons
