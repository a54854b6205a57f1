"""Scores a saved model on a corpus or a user's files."""

from pathlib import Path
from typing import Any

from erc_jax.data.corpora import is_corpus, load_corpus
from erc_jax.data.labels import check_labels
from erc_jax.data.sources import load_splits
from erc_jax.data.statistics import seen_in
from erc_jax.errors import ErcError
from erc_jax.evaluation.gold import strongest_only
from erc_jax.evaluation.overlap import seen_by_run
from erc_jax.evaluation.scoring import score_model
from erc_jax.inference.saved import load_model, model_folder
from erc_jax.terminal import say


def evaluate_model(path: Path, data: str, columns: str | None = None) -> dict[str, Any]:
    """Scores the test split, or all of a file that has no splits. The result is laid out like `metrics.json`."""
    workdir = model_folder(path).resolve().parent
    loaded = load_splits(data, columns)
    splits = loaded.splits
    if is_corpus(data) and "test" not in splits:  # the same dialogues are held out as in training
        dataset = load_corpus(data)
        splits = {"train": dataset.train, "test": dataset.test}
    split = next(name for name in ("test", "all", "dev", "train") if name in splits)
    dialogues = splits[split]
    say(" ".join([*loaded.how, "Scoring all of it." if split == "all" else f"Scoring its {split} split."]))

    model = load_model(path)
    if model.origin.several_labels and not model.task.multi_label:
        dialogues = strongest_only(dialogues, model.task.neutral)
    if not any(turn.labels is not None for dialogue in dialogues for turn in dialogue.turns):
        raise ErcError(f"{data}: no turn has a label to score against. Name their column with --columns labels=NAME.")
    check_labels(dialogues, model.task, data)
    seen = seen_by_run(workdir, dialogues)
    if seen is None and is_corpus(data) and data == model.origin.data:
        seen = seen_in(load_corpus(data).train, dialogues)
    return {
        "data": data,
        "note": " ".join(dict.fromkeys(filter(None, [loaded.note, model.origin.note]))),
        "headline": model.origin.headline,
        "causal": True,
        "test": score_model(model, dialogues, model.outputs(dialogues), seen),
    }
