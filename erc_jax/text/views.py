"""Views: what an encoder is given to read for a turn. The window and its questions are EmotionFlow's."""

import collections
import itertools
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from erc_jax.settings import EncoderSettings
from erc_jax.text.normalise import normalise
from erc_jax.text.speakers import Cast
from erc_jax.text.tokenizers import Tokens

PROMPT_TURNS = 3  # from which pseudo futures are generated, the turn itself included
_QUESTIONS = {"none": "", "cloze": "Now {} feels", "direct": "How does {} feel now?"}
_SPOKEN = {"turn": "{1}", "window": "{0} says:, {1}", "dialogue": "{0}: {1}"}  # the colon and comma are EmotionFlow's


class Line(NamedTuple):
    """A turn, with as much of its dialogue as any view needs."""

    speaker: int = 0
    written: tuple[str, ...] = ("",)  # the turns in its view, as the encoder reads them, and its own last
    question: str = ""
    prompt: tuple[str, ...] = ("",)  # the latest turns' bare texts
    closed: bool = True  # by an end mark


class Script:
    """Turns one dialogue into Lines, turn by turn, so that bulk and live labelling read it alike."""

    def __init__(self, settings: EncoderSettings, frequent_speakers: Collection[str]) -> None:
        self._settings, self._cast = settings, Cast(frequent_speakers)
        self._written: collections.deque[str] = collections.deque(
            maxlen=settings.window if settings.view == "window" else 1
        )
        self._said: collections.deque[str] = collections.deque(maxlen=PROMPT_TURNS)

    def add(self, speaker: str | None, text: str) -> Line:
        (number, name), text, settings = self._cast(speaker), normalise(text), self._settings
        self._said.append(text)
        # A name sets turns apart as well as a mark does. After a space, as in running text, it takes fewer tokens.
        runs_on = bool(name) and settings.view == "dialogue" and not settings.end_marks
        if name and settings.names:
            text = " " * runs_on + _SPOKEN[settings.view].format(name, text).rstrip()
        self._written.append(text)
        question = _QUESTIONS[settings.question].format(name or "the speaker")
        return Line(number, tuple(self._written), question, tuple(self._said), closed=not runs_on)


def token_sequences(
    lines: Sequence[Line], tokenize: Callable[[list[str]], list[Tokens]], end: int, mask: int | None, row_tokens: int
) -> tuple[list[Tokens], dict[int, int]]:
    """Each line's tokens, without a start mark; and for each line whose own turn was cut, how many tokens it kept.

    A turn keeps its first tokens, and a window its last. A `mask` closes each question.
    """
    texts = list(dict.fromkeys(text for line in lines for text in (*line.written, line.question)))
    tokens = dict(zip(texts, tokenize(texts), strict=True))
    sequences, cut = [], {}
    for number, line in enumerate(lines):
        question = [*tokens[line.question], *([] if mask is None else [mask]), end] if line.question else []
        question = question[-(row_tokens // 2) :]  # a name can be of any length
        room = row_tokens - 2 - len(question)  # the marks take two
        if len(tokens[line.written[-1]]) > room:
            cut[number] = room
        turns = itertools.chain.from_iterable(tokens[text][:room] + [end] * line.closed for text in line.written)
        sequences.append([*turns, *question][1 - row_tokens :])
    return sequences, cut
