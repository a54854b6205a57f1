"""Trains a row in runs/results/, and keeps its settings, scores and cost in results/ROW/seed-N/."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np

ROOT = Path(__file__).parents[2]


class Kept(NamedTuple):
    settings: dict
    metrics: dict
    cpu_seconds: float
    avx512: bool


def train(row, seed):
    folder = Path("results", row.name, f"seed-{seed}")
    workdir, tally = ROOT / "runs" / folder, ROOT / "runs" / folder.with_suffix(".seconds")
    # A stopped run's time counts, and that of finding it finished does not.
    spent, finished = float(tally.read_text()) if workdir.exists() else 0.0, (workdir / "metrics.json").exists()
    command = [Path(sys.executable).with_name("erc"), "train", *row.words, f"--set=seed={seed}", f"--workdir={workdir}"]
    tally.parent.mkdir(parents=True, exist_ok=True)
    tally.write_text(str(spent))
    before = _childrens_cpu_seconds()
    try:
        status = subprocess.call(command, cwd=ROOT)
    finally:
        spent += 0 if finished else _childrens_cpu_seconds() - before
        tally.write_text(str(spent))
    if status:
        sys.exit(status)
    (ROOT / folder).mkdir(parents=True, exist_ok=True)
    for name in ("run.json", "metrics.json"):
        shutil.copyfile(workdir / name, ROOT / folder / name)
    avx512 = "X86_V4" in np.show_config(mode="dicts")["SIMD Extensions"].get("found", ())
    (ROOT / folder / "cost.json").write_text(json.dumps({"cpu_seconds": round(spent), "avx512": avx512}) + "\n")


def _childrens_cpu_seconds():
    times = os.times()
    return times.children_user + times.children_system


def kept(row):
    found = []
    for folder in sorted((ROOT / "results" / row.name).glob("seed-*")):
        run, metrics, cost = (json.loads((folder / f"{name}.json").read_bytes()) for name in ("run", "metrics", "cost"))
        found.append(Kept(run, metrics, **cost))
    return found
