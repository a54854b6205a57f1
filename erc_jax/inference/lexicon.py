"""A lexicon: a weight for each label on a turn's words, spellings and speaker, blended with the network's logits.

It knows what a pretrained encoder does not, such as romanised Hindi and a group's own slang.
"""

import itertools
import zlib
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import regex

from erc_jax.data.dialogue import Turn
from erc_jax.inference.decision import to_log_probabilities, to_logits
from erc_jax.models.heads import Outputs
from erc_jax.text.normalise import normalise
from erc_jax.text.speakers import speaker_key

# Saved lexicons depend on all of these, and on how `cues` spells what it hashes.
LONGEST_TEXT = 1000  # characters read of a turn
_WORD = regex.compile(r"\w+|\S")
_LETTERS = 2, 3, 4
_ALWAYS, _SPEAKER = 4.0, 0.8  # strengths, where a turn's words together have 1, and so have its spellings


def cues(turn: Turn) -> tuple[np.ndarray, np.ndarray]:
    """The keys of a turn's cues, and their strengths. Keys are hashes, so that a saved model spells out no words."""
    words = _WORD.findall(normalise(turn.text)[:LONGEST_TEXT].casefold())
    spelt = [f" {word} " for word in words]
    groups = [
        (_ALWAYS, [""]),
        (_SPEAKER, [f"\n{name}"] if (name := speaker_key(turn.speaker or "")) else []),
        (1.0, ["\t" + each for each in (*words, *map(" ".join, itertools.pairwise(words)))]),
        (1.0, [word[at : at + size] for word in spelt for size in _LETTERS for at in range(len(word) - size + 1)]),
    ]
    found = [(strength, dict.fromkeys(group)) for strength, group in groups if group]
    keys = [zlib.crc32(cue.encode(errors="surrogatepass")) for _, group in found for cue in group]
    sizes = [len(group) for _, group in found]
    return np.array(keys, np.uint32), np.repeat([strength for strength, _ in found] / np.sqrt(sizes), sizes)


@dataclass(frozen=True, eq=False)
class Lexicon:
    keys: np.ndarray  # in rising order
    weights: np.ndarray  # [key, label]
    share: float  # of the blended logits

    def logits(self, turns: Iterable[Turn]) -> np.ndarray:
        found = []
        for keys, strengths in map(cues, turns):
            rows = np.searchsorted(self.keys, keys) % len(self.keys)
            found.append((strengths * (self.keys[rows] == keys)) @ self.weights[rows])
        return np.reshape(found, (-1, self.weights.shape[1]))


def blended(outputs: Outputs, logits: np.ndarray, share: float, multi_label: bool) -> Outputs:
    mixed = (1 - share) * to_logits(np.asarray(outputs.probabilities), multi_label) + share * logits
    probabilities = np.exp(to_log_probabilities(mixed, multi_label)).astype(np.float32)
    return outputs._replace(probabilities=probabilities)  # type: ignore[arg-type]
