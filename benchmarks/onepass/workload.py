"""The dialogues that every contender gets, and the clocks that time them."""

import json
import time

import numpy as np

LIVE_TURNS = 200
WARM_UP_STEPS = 4  # the heap takes a few steps to reach its size


def read(folder, name):
    """Dialogues, as lists of (speaker, text)."""
    lines = (folder / f"{name}.jsonl").read_bytes().splitlines()
    return [[(turn["speaker"], turn["text"]) for turn in json.loads(line)["turns"]] for line in lines]


def facts(folder):
    return json.loads((folder / "facts.json").read_bytes())


def on_cpu(folder):
    return facts(folder)["device"] == "cpu"


def training_steps(folder):
    return 6 if on_cpu(folder) else 48


def seconds(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def _rounds(folder):
    """A GPU's rounds are too short to be timed once."""
    return range(1 if on_cpu(folder) else 5)


def median_seconds(folder, work, *arguments):
    return float(np.median([seconds(work, *arguments) for _ in _rounds(folder)]))


def live_seconds(folder, dialogues, start_chat):
    """The last round's. `start_chat()` gives a function that labels one more (speaker, text)."""
    for _ in _rounds(folder):
        times = []
        for dialogue in dialogues:
            add = start_chat()
            times += [seconds(add, *turn) for turn in dialogue]
            if len(times) >= LIVE_TURNS:
                break
    return times


def evenly(items, count):
    """The middles of `count` equal parts, so that a few of a sorted list stand for all."""
    return [items[int(index)] for index in (np.arange(count) + 0.5) * len(items) / count]
