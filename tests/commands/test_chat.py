import io
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from rich.console import Console

import erc_jax
from erc_jax import ErcError, Prediction
from erc_jax.commands.chat import chat
from erc_jax.inference.bars import bars

MODEL = Path(__file__).parents[1] / "inference/format_1/onepass"


@pytest.fixture(scope="module")
def model():
    return erc_jax.load(MODEL)


@pytest.fixture
def run(model, monkeypatch, capsys):
    monkeypatch.setattr(erc_jax, "load", lambda _, precision: model)

    def run(content=b"", typed=None):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content), encoding="ascii"))
        if typed:
            monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
            monkeypatch.setattr("builtins.input", lambda _: next(typed))
        chat(MODEL)
        return capsys.readouterr()

    return run


def test_piped_lines_get_the_bulk_predictions_and_an_empty_line_starts_again(run, model):
    lines = "Asha: yay\r\nRavi: ditto\r\n\r\n---\r\nditto at 10:30\r\n[9:41] आशा: alas"
    dialogues = [[("Asha", "yay"), ("Ravi", "ditto")], [(None, "ditto at 10:30"), ("आशा", "alas")]]
    out = run(lines.encode("utf-8-sig")).out
    expected = [each for predictions in model.predict_many(dialogues) for each in predictions]
    assert re.findall(r"\* .* (\d+%) (\w+)", out) == [
        (f"{each.probabilities[each.labels[0]]:.0%}", each.labels[0]) for each in expected
    ]
    said = [line for line in out.splitlines() if not line.startswith(" ")]
    assert said == ["Asha: yay", "Ravi: ditto", "--- A new conversation ---", "ditto at 10:30", "आशा: alas"]


def test_escapes_and_markup_stay_text(run):
    assert run("A\x1b[1m: \x1b]0;x\x07 [red]:smile: \x9b".encode()).out.startswith(
        r"A\x1b[1m: \x1b]0;x\x07 [red]:smile: \x9b"
    )


@pytest.mark.parametrize(
    ("line", "cause"), [(b"secret \xff", "not UTF-8"), (b"secret" * 20_000, "over the limit")], ids=["bytes", "long"]
)
def test_a_bad_piped_line_is_named(run, line, cause):
    with pytest.raises(ErcError, match=f"Line 2: .*{cause}") as refused:
        run(b"A: yay\n" + line)
    assert "secret" not in str(refused.value)


@pytest.mark.parametrize("ending", [EOFError, KeyboardInterrupt])
def test_typing_survives_a_mistake_and_ends_cleanly(run, ending):
    def typed():
        yield from ("A: yay", "B: \udcff", "B: alas")
        raise ending

    out, err = run(typed=typed())
    assert out.count("*") == 2
    assert "Line 2" in err


def test_a_model_that_looks_ahead_is_refused(monkeypatch):
    ahead = SimpleNamespace(network=SimpleNamespace(settings=SimpleNamespace(causal=False)))
    monkeypatch.setattr(erc_jax, "load", lambda _, precision: ahead)
    with pytest.raises(ErcError, match="looks at later turns"):
        chat(MODEL)


def test_bars_show_the_labels_given_and_then_the_most_probable():
    def shown(labels, intensity):
        probabilities = {f"label{number}": number / 100 for number in range(27)} | {"[b]\x1b": 0.5}
        console = Console(file=io.StringIO(), width=100)
        console.print(bars(Prediction("0", 0, None, "", labels, probabilities, intensity)))
        return [" ".join(line.split()) for line in console.file.getvalue().splitlines()]

    assert shown(("[b]\x1b", "label0"), {"[b]\x1b": 3, "label0": 0}) == [
        rf"* {'█' * 12} 50% [b]\x1b (intensity 3 of 3)",
        "* 0% label0",
        f"{'█' * 6}▏ 26% label26",
        f"{'█' * 6} 25% label25",
    ]
    assert shown((), {})[-1] == "* no emotion"
