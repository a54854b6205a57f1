"""The model card, `model/README.md`, and the facts about a model that the report shares with it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from erc_jax.data.dialogue import Dataset
from erc_jax.evaluation.tables import BY_LABEL, CALIBRATION_ERROR, NAMES, Overall, cell, remarks
from erc_jax.inference.model import Model
from erc_jax.terminal import printable

NO_INSTRUMENT = (
    "This model is no clinical instrument. It guesses how a text would be labelled, not what a person feels, and is "
    "often wrong. Do not use it to diagnose, to assess risk, or to make decisions about a person."
)
# What starts emphasis, code, a link, HTML, an entity, a cell or a formula, and what makes a bare address a link.
_MARKDOWN = re.compile(r"[\\`*_\[\]<>&|~$#@]|:(?=\S)|(?<=www)\.", re.IGNORECASE)


def design(model: Model) -> dict[str, str]:
    settings, task = model.network.settings, model.task
    encoder = settings.encoder
    sources = [
        encoder.pretrained and f"{encoder.pretrained}, {'fine-tuned' if encoder.fine_tune else 'frozen'}",
        encoder.fasttext and "fastText vectors",
        encoder.subwords and "subwords learned from train",
        encoder.recurrent != "none" and f"recurrent layers ({encoder.recurrent})",
        model.lexicon and f"a lexicon learned from train, with a share of {model.lexicon.share:.0%}",
    ]
    contexts = [
        encoder.view != "turn" and "earlier turns, inside the encoder",
        settings.context.kind != "none" and settings.context.kind,
        settings.head.crf and f"a CRF, decoded by {settings.head.decoder}",
    ]
    gives = f"{'Any' if task.multi_label else 'One'} of {len(task.labels)} labels for each turn"
    return {
        "Gives": gives + ", with intensities" * task.intensity,
        "Encoder": "; ".join(str(each) for each in sources if each),
        "Context": "; ".join(str(each) for each in contexts if each) or "none",
        "Causal": "Yes: no later turn is read, so it works live"
        if settings.causal
        else "No: it also reads later turns",
    }


def calibration(model: Model) -> str:
    priors, temperature = model.network.settings.head.priors, model.decision.temperature
    shares = {"auto": "", "none": "", "dev": ", and assume dev's shares of the labels"}
    assumed = shares.get(priors, f", and assume these shares of the labels: {priors}")
    return f"Probabilities are calibrated with a temperature of {temperature:g}{assumed}."


def rule(model: Model) -> tuple[str, dict[str, Sequence[float]]]:
    """How labels follow from probabilities, and its numbers for each label, by their heading."""
    decision, head = model.decision, model.network.settings.head
    if decision.thresholds:
        otherwise = ", or if none does, the most probable" * decision.at_least_one
        sentence = f"A turn gets each label whose probability reaches its threshold{otherwise}."
        return sentence, {"Threshold": decision.thresholds}
    if head.crf and head.decoder == "viterbi":
        return "A turn gets its label on the dialogue's most probable path, which need not be its most probable.", {}
    weights = decision.weights or [1.0] * len(model.task.labels)
    return "A turn gets the label with the highest probability times weight.", {"Weight": weights}


def model_card(
    model: Model, dataset: Dataset, metrics: Mapping[str, Any], sources: Mapping[str, str] | None = None
) -> bytes:
    """It quotes no turn. `sources` holds facts on the models that it came from."""
    sizes = (
        sum(turn.labels is not None for dialogue in split for turn in dialogue.turns)
        for split in (dataset.train, dataset.dev, dataset.test)
    )
    facts = design(model) | {
        "Data": "{}: {:,} labelled turns to train on, {:,} for dev and {:,} for test".format(dataset.name, *sizes),
        "Data's licence": dataset.licence or "Not stated: the data is its owner's",
        "Citation": dataset.citation,
        **(sources or {}),
    }
    sentence, numbers = rule(model)
    labels = (
        [label, *(f"{each[k]:g}" for each in numbers.values()), *(cell(figures[name]) for name in BY_LABEL)]
        for k, (label, figures) in enumerate(metrics["test"]["labels"].items())
    )
    headers, rows = Overall.of(metrics)
    parts = [
        f"# Emotion recognition, trained on {_text(dataset.name)}",
        'Made with erc-jax. Label text with `erc predict FOLDER --text "..."`, or `erc_jax.load(FOLDER)` in Python.',
        f"**{NO_INSTRUMENT}**",
        "\n".join(f"- **{name}:** {_text(fact)}" for name, fact in facts.items() if fact),
        "The terms of the data, and of any pretrained model that it was built from, may limit its use. It holds no "
        "turn's text, but its vocabulary and speakers' names may come from the training data.",
        "## Labels",
        _text(f"{calibration(model)} {sentence} The scores are on test."),
        _table(["Label", *numbers, *BY_LABEL.values()], labels),
        "## Scores",
        _table(["Score", *headers], ([NAMES[key], *cells] for key, cells in rows.items())),
        _text(" ".join([f"The epoch was chosen by {NAMES[metrics['headline']]} on dev.", CALIBRATION_ERROR])),
        _text(" ".join([*remarks(metrics), "Expect lower scores on text unlike the training data."])),
    ]
    return ("\n\n".join(parts) + "\n").encode(errors="backslashreplace")


def _text(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", " ".join(printable(text).split()))


def _table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headers, ["---"] + ["--:"] * (len(headers) - 1), *([_text(each) for each in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
