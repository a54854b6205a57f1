"""Writes the tables of docs/results.md from the runs in results/, after training any rows that are named.

python -m benchmarks.results
python -m benchmarks.results onepass-meld cftrans-meld --seeds 0 1 2
"""

import argparse

from benchmarks.results.rows import ROWS
from benchmarks.results.runs import ROOT, train
from benchmarks.results.tables import filled_in


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rows", nargs="*", metavar="ROW", help="\n".join(ROWS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    flags = parser.parse_args()
    if unknown := [name for name in flags.rows if name not in ROWS]:
        parser.error(f"there is no row {unknown[0]}. --help lists them.")
    for seed in flags.seeds:
        for name in flags.rows:
            train(ROWS[name], seed)
    page = ROOT / "docs/results.md"
    page.write_text(filled_in(page.read_text(encoding="utf-8")), encoding="utf-8")


main()
