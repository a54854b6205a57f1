"""Reading JSON and JSON Lines, whichever of the two a file turns out to be."""

import itertools
import json
import re
from collections.abc import Iterator
from typing import Any

from erc_jax.data.files.decode import Text
from erc_jax.data.files.options import Options
from erc_jax.data.files.records import read_records
from erc_jax.data.files.table import Table
from erc_jax.errors import ErcError

_SPACE = re.compile(r"\s*")
_LINE_END = re.compile(r"\r\n?|\n")


def looks_like_json(text: Text) -> bool:
    """A transcript may open with a bracket too, but then a time follows it."""
    return bool(re.match(r'\s*(\{\s*"|\[\s*[\[{"\]])', next(text.chunks())))


def _documents(name: str, source: Text) -> Iterator[tuple[int, Any]]:
    """Each JSON value in the text, with the line on which it starts."""
    decoder, chunks = json.JSONDecoder(), source.chunks()
    text, line, counted, end = "", 1, 0, 0
    while space := _SPACE.match(text, end):
        start = space.end()
        line += len(_LINE_END.findall(text, counted, start))
        counted = start
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            if error.pos == len(text) and (more := _at_least(chunks, len(text) - start)):
                text, counted, end = text[start:] + more, 0, 0
                continue
            if start == len(text):
                return
            # In JSON Lines, a line that is cut off is noticed only on the next.
            *above, last = _LINE_END.split(text[start : error.pos].rstrip())
            cause = error.msg.removesuffix(" at").removesuffix(" starting").lower()
            raise ErcError(
                f"{name}, line {line + len(above)}, character {len(last) + 1}: not valid JSON ({cause}). "
                "It may be cut off, or have a comment or a comma too many."
            ) from None
        except RecursionError, ValueError:
            raise ErcError(f"{name}, line {line}: nested too deeply, or holds too long a number.") from None
        yield line, value


def _at_least(chunks: Iterator[str], size: int) -> str:
    """Doubling the text for a value that is not yet complete keeps the time to parse it linear."""
    taken = []
    for chunk in chunks:
        taken.append(chunk)
        if (size := size - len(chunk)) <= 0:
            break
    return "".join(taken)


def read_json(name: str, text: Text, options: Options, size: int) -> Iterator[Table]:
    documents = _documents(name, text)
    first, second = next(documents), next(documents, None)
    if second is None and isinstance(first[1], list):
        return read_records(name, enumerate(first[1], 1), "item", options, size)
    return read_records(name, itertools.chain(filter(None, (first, second)), documents), "line", options, size)
