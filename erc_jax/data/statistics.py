"""Statistics of a corpus: EmoInHindi's counts and agreement, EmotionFlow's transitions and ERCMC's consistency."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import combinations, pairwise, product
from typing import Any

from erc_jax.data.dialogue import Dialogue, turns_of
from erc_jax.text.normalise import normalise

WINDOW = 5  # turns that emotion consistency looks ahead, as many as ERCMC's future context holds


def comparable_texts(dialogues: Sequence[Dialogue]) -> list[str]:
    return [normalise(turn.text).casefold() for turn in turns_of(dialogues)]


def _ratio(total: float, count: int) -> float | None:
    return total / count if count else None


def _nested(pairs: Iterable[tuple[str, Hashable]]) -> dict[str, dict[Any, int]]:
    rows: dict[str, dict[Any, int]] = defaultdict(dict)
    for (row, column), count in sorted(Counter(pairs).items()):
        rows[row][column] = count
    return dict(rows)


def transitions(dialogues: Sequence[Dialogue]) -> dict[str, dict[str, int]]:
    """Counts `[a][b]`: how often a turn with label a is directly followed by one with label b, whoever speaks."""
    return _nested(
        pair
        for dialogue in dialogues
        for first, second in pairwise(dialogue.turns)
        for pair in product(first.labels or (), second.labels or ())
    )


def consistency(dialogues: Sequence[Dialogue]) -> dict[str, float | None]:
    """The mean of `100 * sum_i w_i [y_i = y_0]` over every run of 1 + WINDOW labelled turns.

    The weights sum to 1. They are equal (ERCMC's WT1), or proportional to exp(-i) (WT2).
    """
    windows, matches = 0, [0] * WINDOW
    for dialogue in dialogues:
        labels = [None if turn.labels is None else frozenset(turn.labels) for turn in dialogue.turns]
        for start in range(len(labels) - WINDOW):
            first, *later = window = labels[start : start + 1 + WINDOW]
            if None not in window:
                windows += 1
                matches = [count + (label == first) for count, label in zip(matches, later, strict=True)]
    decay = [math.exp(-distance) for distance in range(WINDOW)]
    decayed = sum(weight * count for weight, count in zip(decay, matches, strict=True))
    return {
        "windows": windows,
        "uniform": _ratio(100 * sum(matches) / WINDOW, windows),
        "exponential": _ratio(100 * decayed / sum(decay), windows),
    }


def fleiss_kappa(items: Iterable[Sequence[Hashable]]) -> float | None:
    """Fleiss' kappa, from the two or more answers given for each item. None if all answers are the same one.

    Where the number of raters varies, every item still has the same weight.
    """
    count, agreement = 0, 0.0
    shares: dict[Hashable, float] = defaultdict(float)
    for answers, repeats in Counter(map(tuple, items)).items():
        count += repeats
        for answer, votes in Counter(answers).items():
            agreement += repeats * math.perm(votes, 2) / math.perm(len(answers), 2)
            shares[answer] += repeats * votes / len(answers)
    if len(shares) < 2:
        return None
    chance = sum((share / count) ** 2 for share in shares.values())
    return (agreement / count - chance) / (1 - chance)


def agreement(ratings: Iterable[Sequence[tuple[str, ...]]]) -> dict[str, Any]:
    """Fleiss' kappa on raters' whole answers, and for each label on whether they gave it."""
    turns = [[frozenset(answer) for answer in answers] for answers in ratings if len(answers) > 1]
    labels = sorted({label for answers in turns for answer in answers for label in answer})
    return {
        "turns": len(turns),
        "fleiss_kappa": fleiss_kappa(turns),
        "by_label": {label: fleiss_kappa([label in one for one in answers] for answers in turns) for label in labels},
    }


def _describe_split(dialogues: Sequence[Dialogue], texts: list[str]) -> dict[str, Any]:
    turns = list(turns_of(dialogues))
    labelled = [turn.labels for turn in turns if turn.labels is not None]
    labels = Counter(label for given in labelled for label in given)
    words = Counter(word for text in texts for word in text.split())
    in_dialogues = sum(len({label for turn in one.turns for label in turn.labels or ()}) for one in dialogues)
    return {
        "dialogues": len(dialogues),
        "turns": len(turns),
        "labelled_turns": len(labelled),
        "distinct_texts": len(set(texts)),
        "speakers": len({turn.speaker for turn in turns} - {None}),
        "turns_per_dialogue": _ratio(len(turns), len(dialogues)),
        "longest_dialogue": max((len(dialogue.turns) for dialogue in dialogues), default=0),
        "words_per_turn": _ratio(words.total(), len(turns)),
        "distinct_words": len(words),
        "labels_per_turn": _ratio(labels.total(), len(labelled)),
        "labels_per_dialogue": _ratio(in_dialogues, len(dialogues)),
        "turns_by_label_count": dict(sorted(Counter(map(len, labelled)).items())),
        "labels": dict(labels.most_common()),
        "intensity": _nested(pair for turn in turns for pair in (turn.intensity or {}).items()),
        "transitions": transitions(dialogues),
        "consistency": consistency(dialogues),
    }


def describe(splits: Mapping[str, Sequence[Dialogue]]) -> dict[str, Any]:
    """Statistics of each split and of all together, and how many turns of a split repeat a text of an earlier one."""
    texts = {name: comparable_texts(dialogues) for name, dialogues in splits.items()}
    each = {name: _describe_split(dialogues, texts[name]) for name, dialogues in splits.items()}
    if len(splits) == 1:
        (total,) = each.values()
    else:
        everything = [dialogue for dialogues in splits.values() for dialogue in dialogues]
        total = _describe_split(everything, [text for split in texts.values() for text in split])
    shared = []
    for earlier, later in combinations(splits, 2):
        count = sum(map(set(texts[earlier]).__contains__, texts[later]))
        shared.append({"split": later, "also_in": earlier, "turns": count, "share": _ratio(count, len(texts[later]))})
    return {"splits": each, "total": total, "shared_text": shared}
