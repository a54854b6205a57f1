"""Dialogues to predict on, from what Python users have at hand. Labels in mappings and data frames are not read."""

import itertools
from collections.abc import Iterable, Iterator, Mapping

from erc_jax.data import limits
from erc_jax.data.dialogue import Dialogue, Turn
from erc_jax.data.files.cells import speaker_of, text_of
from erc_jax.data.files.frames import is_frame
from erc_jax.data.files.layout import lay_out
from erc_jax.data.files.names import is_usual
from erc_jax.data.files.options import Options
from erc_jax.data.files.reader import read_tables
from erc_jax.data.files.records import turn_record, turns_key
from erc_jax.data.files.roles import usual_column
from erc_jax.errors import ErcError


def as_turn(value: object, where: str = "The turn") -> Turn:
    """From a Turn, a text, a (speaker, text) pair, or a mapping with the usual keys."""
    if type(value) is tuple and len(value) == 2 and type(value[0]) is type(value[1]) is str:  # the most common
        value = Turn(value[1], speaker_of(value[0]))
    elif not isinstance(value, Turn):
        record = {str(key): cell for key, cell in turn_record(value, where).items()}
        text, speaker = (usual_column(where, record, role) for role in ("text", "speaker"))
        if text is None:
            raise ErcError(f"{where}: has no key for its text, such as 'text' or 'content'.")
        words = record[text]
        value = Turn(
            words if isinstance(words, str) else text_of(words), speaker_of(record[speaker]) if speaker else None
        )
    if not isinstance(value.text, str):
        raise ErcError(f"{where}: its text must be a str, not a {type(value.text).__name__}.")
    limits.check_characters(len(value.text), where)
    return value


def as_dialogue(value: object, id: str) -> Dialogue:
    """From a Dialogue, a list of turns, one text, or a data frame or `{"messages": [...]}` that holds one dialogue."""
    where = f"Dialogue {value.id if isinstance(value, Dialogue) else id}"
    if is_frame(value) or (isinstance(value, Mapping) and turns_key(value, Options())):
        dialogues = list(_from_table(value, id))
        if len(dialogues) != 1:
            raise ErcError(f"{where}: holds {len(dialogues)} dialogues, where one was expected. Use predict_many.")
        return dialogues[0]
    if isinstance(value, tuple) and len(value) == 2 and all(isinstance(item, str) for item in value):
        raise ErcError(f"{where}: a pair may be one turn or two. Write [(speaker, text)] or [text, text].")
    if isinstance(value, Dialogue):
        id, value = value.id, value.turns
    elif isinstance(value, str | Turn | Mapping):
        value = [value]
    if not isinstance(value, Iterable):
        raise ErcError(f"{where}: must be a list of turns, not a {type(value).__name__}.")
    items = list(itertools.islice(value, limits.MAX_DIALOGUE_TURNS + 1))
    limits.check_dialogue_turns(len(items), where)
    return Dialogue(id, tuple(as_turn(item, f"{where}, turn {index}") for index, item in enumerate(items)))


def as_dialogues(values: object) -> Iterator[Dialogue]:
    """From dialogues, lazily. A data frame or a list of rows is read like a file: grouped by dialogue, and ordered."""
    if is_frame(values):
        yield from _from_table(values)
        return
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
        raise ErcError(f"Expected a list of dialogues or a data frame, not a {type(values).__name__}.")
    values = iter(values)
    first = list(itertools.islice(values, 1))
    values = itertools.chain(first, values)
    if first and isinstance(first[0], Mapping) and not turns_key(first[0], Options()):
        yield from _from_table(values)
    else:
        yield from (as_dialogue(value, str(index)) for index, value in enumerate(values))


def _from_table(data: object, id: str | None = None) -> Iterator[Dialogue]:
    """Given an id, rows that name no dialogue are one dialogue with that id."""
    [table] = read_tables(data, Options())
    unnamed = id is not None and not table.groups and not any(is_usual(name, "dialogue") for name in table.columns)
    layout = lay_out(table, Options(one_dialogue=unnamed), labelled=False)
    if id is not None and "dialogue" not in layout.roles:
        layout.ids[0] = id
    return map(layout.unlabelled, range(len(layout.ids)))
