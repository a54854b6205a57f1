"""The task that a set of labelled dialogues implies, and whether other dialogues fit a task."""

from collections.abc import Iterable, Sequence

from erc_jax.data.dialogue import Dialogue, Task
from erc_jax.data.limits import MAX_LABELS, check_limit
from erc_jax.errors import ErcError

NO_EMOTION = "neutral", "neu", "no emotion", "no_emotion", "no-emotion", "noemo", "none", "तटस्थ", "غیر جانبدار"
# In order of trust: beside "neutral", "other" means some other emotion.
_NEUTRAL = *NO_EMOTION, "others", "other"


def infer_task(
    name: str, train: Iterable[Dialogue], others: Iterable[Dialogue] = (), declared: Sequence[Task] = ()
) -> Task | None:
    """None if nothing in `train` is labelled. `others` tell only whether a turn may have several labels, or none.

    The task also covers those that the data has `declared`.
    """
    found: set[tuple[str, ...]] = set()
    intensity = False
    for dialogue in train:
        for turn in dialogue.turns:
            if turn.labels is not None:
                found.add(turn.labels)
                intensity = intensity or any((turn.intensity or {}).values())
    labels = {label for each in found for label in each}
    if not labels:
        return None
    labels.update(*(task.labels for task in declared))
    check_limit(len(labels), MAX_LABELS, "different labels", name, "Name the right column with --columns labels=NAME.")
    found.update(turn.labels for dialogue in others for turn in dialogue.turns if turn.labels is not None)
    # Numbers in their own order, so that 2 comes before 10.
    ordered = sorted(labels, key=lambda label: (int(label) if label.isdecimal() else -1, label))
    neutral = next((label for label in _NEUTRAL if label in labels), None)
    several = any(len(each) != 1 for each in found) or any(task.multi_label for task in declared)
    return Task(tuple(ordered), several, intensity, neutral)


def is_labelled(dialogue: Dialogue) -> bool:
    return any(turn.labels is not None for turn in dialogue.turns)


def headline_for(task: Task) -> str:
    return "macro_f1" if task.multi_label else "weighted_f1"


def check_labels(dialogues: Sequence[Dialogue], task: Task, where: str, source: str = "the model") -> None:
    """Refuses dialogues that cannot be scored under `task`, which came from `source`."""
    known = set(task.labels)
    unknown: dict[str, str] = {}
    for dialogue in dialogues:
        for index, turn in enumerate(dialogue.turns):
            if turn.labels is not None and len(turn.labels) != 1 and not task.multi_label:
                raise ErcError(
                    f"{where}, dialogue {dialogue.id!r}, turn {index}: has {len(turn.labels)} labels, "
                    f"but {source} has exactly one a turn."
                )
            for label in turn.labels or ():
                if label not in known:
                    unknown.setdefault(label, f"{label!r} (dialogue {dialogue.id!r}, turn {index})")
    if unknown:
        listed = ", ".join(list(unknown.values())[:10]) + (" and more" if len(unknown) > 10 else "")
        raise ErcError(f"{where}: {source} does not have the label {listed}. Its labels are {', '.join(task.labels)}.")
