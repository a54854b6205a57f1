"""Rows as Markdown. A page marks each table's place with `<!-- NAME -->` and `<!-- end -->`."""

import re
import statistics

from benchmarks.results.rows import FLOORS, OPTIONS, TABLES
from benchmarks.results.runs import kept

_HEADERS = [
    "Row and command",
    "Encoder",
    "Seeds",
    "CPU minutes",
    "Causal",
    "Dev",
    "Test",
    "New text",
    "Floor",
    "Aim",
    "Published",
]


def filled_in(page):
    def block(found):
        lines = _variables() if found[1] == "options" else _table(TABLES[found[1]])
        return "\n".join([f"<!-- {found[1]} -->", *lines, "<!-- end -->"])

    return re.sub(r"<!-- ([\w-]+) -->.*?<!-- end -->", block, page, flags=re.DOTALL)


def _variables():
    return ["```bash", *(f'{name}="{words}"' for name, words in OPTIONS.items()), "```"]


def _table(rows):
    lines = [cells for row in rows for cells in _lines(row)]
    used = [column for column in range(len(_HEADERS)) if any(cells[column] for cells in lines)]
    return [
        f"| {' | '.join(cells[column] for column in used)} |" for cells in (_HEADERS, ["---"] * len(_HEADERS), *lines)
    ]


def _lines(row):
    """A CRF's run is scored with both decoders, and gets a line for each."""
    runs, title = kept(row), f"{row.name}<br>`erc train {row.command}`"
    floor, aim = (f"{each:g}" if each else "" for each in (FLOORS.get(row.words[1]), row.aim))
    if not runs:
        return [[title, "", "", "", "", "", "not run", "", floor, aim, row.published]]
    seeds = ", ".join(str(run.settings["seed"]) for run in runs)
    minutes = f"{statistics.fmean(run.cpu_seconds for run in runs) / 60:.1f}"
    minutes += "" if all(run.avx512 for run in runs) else " †"
    headline, metrics = runs[0].metrics["headline"], [run.metrics for run in runs]
    if row.aim:
        aim += ", met" if _mean([each["test"][headline] for each in metrics]) >= row.aim else ", **missed**"
    lines = [
        [title, _encoder(runs[0].settings), seeds, minutes, *_scores(metrics, headline), floor, aim, row.published]
    ]
    if "viterbi" in metrics[0]:
        scores = _scores([each["viterbi"] for each in metrics], headline)
        lines.append(["The same run, decoded by Viterbi", "", "", "", *scores, floor, "", ""])
    return lines


def _encoder(settings):
    if not settings["encoder.pretrained"]:
        return "from scratch"
    name = settings["encoder.pretrained"].rpartition("/")[2].removeprefix("paraphrase-").removesuffix("-v2")
    return name if settings["encoder.fine_tune"] else f"{name}, frozen"


def _scores(metrics, headline):
    dev, test = ([each[split][headline] for each in metrics] for split in ("dev", "test"))
    unseen = [each["test"]["unseen"][headline] for each in metrics]
    return ["yes" if metrics[0]["causal"] else "no", _spread(dev), f"**{_spread(test)}**", f"{_mean(unseen):.1f}"]


def _mean(scores):
    return 100 * statistics.fmean(scores)


def _spread(scores):
    return f"{_mean(scores):.1f}" + (f" ± {100 * statistics.stdev(scores):.1f}" if len(scores) > 1 else "")
