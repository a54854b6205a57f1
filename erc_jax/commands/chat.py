"""`erc chat`."""

import contextlib
import io
import re
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import erc_jax
from erc_jax.commands.destination import destination
from erc_jax.commands.options import ModelPath, PrecisionOption
from erc_jax.data import limits
from erc_jax.data.dialogue import Turn
from erc_jax.errors import ErcError

if TYPE_CHECKING:
    from erc_jax.inference.model import Model

_UNDECODED = re.compile("[\0\udc80-\udcff]")


def chat(model: ModelPath, precision: PrecisionOption = "auto") -> None:
    """Type `Name: text` lines, and see each turn's emotions at once."""
    from erc_jax.terminal import say

    loaded = erc_jax.load(model, precision=precision)
    if not loaded.network.settings.causal:
        raise ErcError(f"{model}: this model looks at later turns, so it cannot label live. Use erc predict.")
    loaded.session()  # compiles, so that the first turn need not wait
    with destination(None):
        if not sys.stdin.isatty():
            return _converse(loaded, _piped_lines(), typed=False)
        with contextlib.suppress(EOFError, KeyboardInterrupt):
            say("Type `Name: text`. An empty line starts a new conversation, and Ctrl-D ends.")
            _converse(loaded, _typed_lines(), typed=True)
        say("")


def _converse(model: "Model", lines: Iterator[str], *, typed: bool) -> None:
    from erc_jax.inference.bars import bars
    from erc_jax.terminal import printable, results, say

    session = None
    for number, line in enumerate(lines, 1):
        if not line.strip().strip("-=*_"):
            if session:
                results.print("--- A new conversation ---")
            session = None
            continue
        try:
            turn = _turn(line, f"Line {number}")
        except ErcError as error:
            if not typed:
                raise
            say(str(error))  # a slip of the hand must not cost the conversation
            continue
        if turn:
            session = session or model.session()
            if not (typed and sys.stdout.isatty()):
                results.print(printable(": ".join(filter(None, (turn.speaker, turn.text)))), soft_wrap=True)
            results.print(bars(session.add(turn.text, turn.speaker)))


def _typed_lines() -> Iterator[str]:
    with contextlib.suppress(ImportError):
        import readline  # noqa: F401 (gives `input` line editing, with a history that stays in memory)
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="surrogateescape")
    while True:
        yield input("> " if sys.stdout.isatty() else "")


def _piped_lines() -> Iterator[str]:
    """Each line as soon as it is whole, so the encoding cannot be detected as a file's is."""
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="surrogateescape", newline=None)
    return iter(lambda: sys.stdin.readline(limits.MAX_TURN_CHARACTERS + 1), "")


def _turn(line: str, where: str) -> Turn | None:
    """By the rules of a transcript. None for a notice: a time with no name."""
    from erc_jax.data.files.transcript import read_transcript

    if _UNDECODED.search(line):
        raise ErcError(f"{where}: this is not UTF-8 text. erc predict reads files in other encodings.")
    limits.check_characters(len(line.removesuffix("\n")), where)
    columns = read_transcript(where, line).columns
    return Turn(columns["text"][0], columns.get("speaker", [None])[0]) if columns["text"] else None
