"""What speakers are called in the text that the encoder reads."""

import itertools
import string
from collections import Counter
from collections.abc import Collection, Sequence

from erc_jax.data.dialogue import Dialogue
from erc_jax.text.normalise import normalise

_LEAST_DIALOGUES = 10
_LEAST_SHARE = 0.01


def speaker_key(speaker: str) -> str:
    return normalise(speaker).casefold()


def frequent_speakers(dialogues: Sequence[Dialogue]) -> list[str]:
    """The speakers who take part in enough dialogues for their names to carry something learnable."""
    counts: Counter[str] = Counter()
    spelling: dict[str, str] = {}
    for dialogue in dialogues:
        speakers = dict.fromkeys(turn.speaker for turn in dialogue.turns if turn.speaker)
        counts.update({spelling.setdefault(speaker_key(speaker), normalise(speaker)) for speaker in speakers})
    least = max(_LEAST_DIALOGUES, _LEAST_SHARE * len(dialogues))
    return sorted(name for name, count in counts.items() if count >= least)


class Cast:
    """One dialogue's speakers. Those who are not frequent become A, B, ... in order of appearance."""

    def __init__(self, frequent: Collection[str]) -> None:
        self._names = {name.casefold(): name for name in frequent}
        self._numbers: dict[str, int] = {}
        self._keys: dict[str | None, str] = {}
        taken = set(self._names)
        letters = (f"{letter}{lap or ''}" for lap in itertools.count() for letter in string.ascii_uppercase)
        self._placeholders = (name for name in letters if name.casefold() not in taken)

    def __call__(self, speaker: str | None) -> tuple[int, str | None]:
        """The speaker's number and name. Turns with no speaker share a number, and have no name."""
        if (key := self._keys.get(speaker)) is None:
            key = self._keys[speaker] = speaker_key(speaker or "")
        if key and key not in self._names:
            self._names[key] = next(self._placeholders)
        return self._numbers.setdefault(key, len(self._numbers)), self._names.get(key)
