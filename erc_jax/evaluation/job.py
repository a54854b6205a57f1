"""Scores a saved model on a corpus or a user's files."""

import itertools
import json
import os
from pathlib import Path
from typing import Any

from erc_jax import hosts, places
from erc_jax.data.corpora import is_corpus, load_corpus
from erc_jax.data.labels import check_labels, is_labelled
from erc_jax.data.sources import load_splits
from erc_jax.errors import ErcError
from erc_jax.evaluation.gold import strongest_only
from erc_jax.evaluation.overlap import remembered_texts, text_hashes
from erc_jax.evaluation.report import REPORT, report_page
from erc_jax.evaluation.scored import Scored
from erc_jax.evaluation.scoring import split_scores
from erc_jax.inference.description import model_folder
from erc_jax.inference.saved import load_model
from erc_jax.settings import Precision
from erc_jax.storage import staged
from erc_jax.terminal import say


def evaluate_model(
    path: Path, data: str, columns: str | None = None, report: Path | None = None, precision: Precision = "auto"
) -> dict[str, Any]:
    """Scores the test split, or all of a file that has no splits. The result is laid out like `metrics.json`."""
    with places.local_copy(path) as local:
        folder = model_folder(local).resolve()
        if report:
            _check_report(report, folder)
        return _evaluate(folder, data, columns, report, precision)


def _evaluate(
    folder: Path, data: str, columns: str | None, report: Path | None, precision: Precision
) -> dict[str, Any]:
    loaded = load_splits(data, columns)
    splits = loaded.splits
    if is_corpus(data) and "test" not in splits:  # the same dialogues are held out as in training
        dataset = load_corpus(data)
        splits = {"train": dataset.train, "test": dataset.test}
    split = next(name for name in ("test", "all", "dev", "train") if name in splits)
    dialogues = splits[split]
    say(" ".join([*loaded.how, "Scoring all of it." if split == "all" else f"Scoring its {split} split."]))

    model = load_model(folder, precision)
    if model.origin.several_labels and not model.task.multi_label:
        dialogues = strongest_only(dialogues, model.task.neutral)
    if not any(map(is_labelled, dialogues)):
        raise ErcError(f"{data}: no turn has a label to score against. Name their column with --columns labels=NAME.")
    check_labels(dialogues, model.task, data)
    train_texts = remembered_texts(folder.parent)
    if train_texts is None and is_corpus(data) and data == model.origin.data:
        train_texts = text_hashes(load_corpus(data).train)
    scored = Scored.of(dialogues, model.outputs(dialogues), model.task, model.decision)
    metrics = {
        "data": data,
        "note": " ".join(dict.fromkeys(filter(None, [loaded.note, model.origin.note]))),
        "headline": model.origin.headline,
        "causal": model.network.settings.causal,
        "test": split_scores(scored, model.origin.most_frequent, train_texts),
    }
    if report and hosts.is_first():
        shown = metrics | _history(folder.parent) | {"data": _short_name(data)}
        _write_report(report, report_page(model, scored, shown, split))
    return metrics


def default_report(path: Path, data: str) -> Path:
    """A name that is free, in the model's workdir if that is on this machine, and otherwise in the current folder."""
    place, given = Path(), places.located(path)
    if not places.is_remote(given):
        folder = model_folder(given).resolve()
        if _is_workdir(folder.parent) or Path.cwd().is_relative_to(folder):
            place = folder.parent
    name = f"report-{Path(_short_name(data)).stem[:50]}"
    paths = (place / (f"{name}.html" if number == 1 else f"{name}-{number}.html") for number in itertools.count(1))
    return next(path for path in paths if not os.path.lexists(path))


def _short_name(data: str) -> str:
    return "input" if data == "-" else data if is_corpus(data) else Path(data).resolve().name


def _is_workdir(folder: Path) -> bool:
    return (folder / "run.json").is_file()


def _history(workdir: Path) -> dict[str, Any]:
    try:
        stored = json.loads((workdir / "metrics.json").read_bytes()) if _is_workdir(workdir) else {}
    except OSError, ValueError:
        return {}
    return {key: stored[key] for key in ("epochs", "best_epoch") if key in stored}


def _check_report(report: Path, model: Path) -> None:
    target = report.resolve()
    if target.suffix.lower() not in (".html", ".htm"):
        raise ErcError(f"{report}: give --report the name of a file that ends in .html.")
    if target.name == REPORT and _is_workdir(target.parent):
        raise ErcError(f"{report} is a run's own report, and would be lost. Give --report another name.")
    if target.is_relative_to(model):
        raise ErcError(f"{report}: a report quotes chats, so it may not go in the model's folder.")
    if not target.parent.is_dir():
        raise ErcError(f"{report}: there is no folder {report.parent}.")


def _write_report(report: Path, page: bytes) -> None:
    try:
        with staged(report.resolve()) as stage:
            stage.write_bytes(page)
    except OSError as error:  # the scores are still worth having
        say(f"The report could not be written to {report}: {error.strerror}. Choose a place with --report.")
    else:
        say(f"Wrote {report}, which quotes some of the turns.")
