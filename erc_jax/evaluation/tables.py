"""Scores as tables on the terminal."""

from collections.abc import Mapping

from rich import box
from rich.table import Table

from erc_jax.evaluation.metrics import Scores
from erc_jax.terminal import printable, results

NAMES = {
    "accuracy": "Accuracy",
    "weighted_precision": "Weighted precision",
    "weighted_recall": "Weighted recall",
    "weighted_f1": "Weighted F1",
    "macro_f1": "Macro F1",
    "micro_f1": "Micro F1",
    "micro_f1_without_neutral": "Micro F1 without neutral",
    "jaccard": "Jaccard",
    "hamming_loss": "Hamming loss",
    "macro_roc_auc": "Macro ROC-AUC",
    "intensity_mae": "Intensity error, in levels",
    "intensity_correlation": "Intensity correlation",
    "turns": "Turns",
}
_BY_LABEL = {"precision": "Precision", "recall": "Recall", "f1": "F1", "roc_auc": "ROC-AUC", "support": "Turns"}


def _cell(value: float | None) -> str:
    return "" if value is None else f"{value:,}" if isinstance(value, int) else f"{value:.3f}"


def _table(first: str, others: list[str]) -> Table:
    table = Table(first, box=box.SIMPLE_HEAD)
    for header in others:
        table.add_column(header, justify="right")
    return table


def show_scores(splits: Mapping[str, Scores], headline: str, note: str) -> None:
    """The last split is the one that is shown in detail."""
    last, scores = list(splits.items())[-1]
    by_label = _table(f"Label ({last})", list(_BY_LABEL.values()))
    for label, figures in scores["labels"].items():
        by_label.add_row(printable(label), *(_cell(figures[name]) for name in _BY_LABEL))

    columns = {split.capitalize(): each for split, each in splits.items()}
    if scores["seen_in_train"] and scores["unseen"]:
        columns["Not in\ntrain"] = scores["unseen"]
    columns["Most frequent\nclass"] = scores["most_frequent"]
    overall = _table("Score", list(columns))
    for key, name in NAMES.items():
        if key in scores:
            cells = (_cell(column.get(key)) for column in columns.values())
            overall.add_row(name + " *" * (key == headline), *cells, style="bold" if key == headline else None)

    results.print(by_label, overall)
    results.print("* The headline score, by which the epoch was chosen on dev.")
    if scores["seen_in_train"] is None:
        results.print("Text shared with train is unknown: give the model's workdir to have it checked.")
    else:
        results.print(
            f"{scores['seen_in_train']:.1%} of these {scores['turns']:,} turns have a text that is also in train."
        )
    if note:
        results.print(printable(note))
