"""The tables of docs/results.md follow from results/, and each row's command still means the run that was kept."""

import argparse

import pytest

from benchmarks.results.rows import ROWS
from benchmarks.results.runs import ROOT, kept
from benchmarks.results.tables import filled_in
from erc_jax.config import read_settings
from erc_jax.training.identity import differences, flat


def test_the_page_is_up_to_date():
    page = (ROOT / "docs/results.md").read_text(encoding="utf-8")
    assert filled_in(page) == page
    assert all(f"| {name}<br>" in page for name in ROWS)
    assert {folder.name for folder in (ROOT / "results").iterdir()} <= ROWS.keys()


@pytest.mark.parametrize("row", ROWS.values(), ids=ROWS)
def test_a_rows_command_gives_the_settings_of_its_runs(row):
    parser = argparse.ArgumentParser()
    for name in ("system", "data", "--variant", "--teacher"):
        parser.add_argument(name)
    parser.add_argument("--set", action="append", default=[])
    flags = parser.parse_args(row.words)
    settings = read_settings(flags.system, flags.data, variant=flags.variant, overrides=flags.set)
    for run in kept(row):
        assert differences(flat(settings) | {"seed": run.settings["seed"]}, run.settings) == ""
