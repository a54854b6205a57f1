"""Which rows make which dialogue, and in what order."""

import itertools
import re
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from erc_jax.data import limits
from erc_jax.data.dialogue import Dialogue, Turn
from erc_jax.data.files.cells import speaker_of, text_of
from erc_jax.data.files.options import Options
from erc_jax.data.files.roles import Roles, describe, find_roles
from erc_jax.data.files.table import Table, as_name, as_text
from erc_jax.data.files.times import DAY, seconds
from erc_jax.errors import ErcError

Groups = list[list[int]]  # each dialogue's rows


@dataclass
class Layout:
    table: Table
    roles: Roles
    texts: list[str]  # by row
    speakers: Sequence[str | None]  # by row
    ids: list[str]  # by dialogue, in order of first appearance
    groups: Groups  # by dialogue: a row for each turn, in order
    repeats: dict[int, list[int]]  # by a turn's row: the rows in which further raters label the same turn

    def unlabelled(self, index: int) -> Dialogue:
        return Dialogue(self.ids[index], tuple(Turn(self.texts[row], self.speakers[row]) for row in self.groups[index]))


def lay_out(table: Table, options: Options, *, labelled: bool) -> Layout:
    """Also adds to `table.how` whatever it had to decide."""
    roles = find_roles(table, options, labelled=labelled)
    table.how += describe(table, roles)
    size = len(table.numbers)
    texts = list(map(text_of, table.columns[roles["text"][0]]))
    longest = max(texts, key=len)
    limits.check_characters(len(longest), table.where(texts.index(longest)))
    if not longest:
        raise ErcError(f"{table.name}: the text column {roles['text'][0]!r} is empty.")
    if empty := texts.count(""):
        table.how.append(f"{empty:,} turn(s) have no text; the first is at {table.where(texts.index(''))}.")
    speakers = table.parse(roles["speaker"][0], speaker_of) if "speaker" in roles else [None] * size
    numbers = table.parse(roles["turn"][0], _turn_number) if "turn" in roles else None

    ids = _ids(table, roles["dialogue"]) if "dialogue" in roles else None
    keys, ids = _keys(table, roles, options, ids, numbers, texts)
    by_key: dict[Hashable, list[int]] = {}
    for row, key in enumerate(keys):
        by_key.setdefault(key, []).append(row)
    groups = list(by_key.values())
    names = [(ids and ids[rows[0]]) or str(index) for index, rows in enumerate(groups)]
    layout = Layout(table, roles, texts, speakers, names, groups, {})
    if "rater" in roles:
        _merge_raters(layout, numbers)
    rows = max(groups, key=len)
    advice = "Name the column of dialogue ids with --columns dialogue=NAME; dialogue=none makes each row its own."
    limits.check_dialogue_turns(len(rows), table.where(rows[0]), advice)
    if numbers:
        _order_by_number(layout, numbers)
    elif "time" in roles and len(rows) > 1:
        _order_by_time(layout, options.day_first)
    elif len(rows) > 1:
        table.how.append("Turns are in the order in which they stand.")
    return layout


def _turn_number(cell: object) -> float:
    match = re.fullmatch(r"[^\W\d]*?[ #]?(\d+(?:\.\d+)?(?:[eE]\+?\d+)?)|[^\W\d]+-(\d+)|(-\d+)", as_name(cell))
    if not match:
        raise ErcError("a turn's number is missing or is no number. To do without them, use --columns turn=none.")
    text = match[1] or match[2] or match[3]
    return int(text) if text.isdecimal() else float(text)


def _ids(table: Table, names: Sequence[str]) -> list[str]:
    columns = [table.parse(name, as_name) for name in names]
    ids = columns[0] if len(names) == 1 else ["/".join(parts) for parts in zip(*columns, strict=True)]
    if table.groups or all(ids):
        return ids
    # Merged cells leave a dialogue's id in its first row alone.
    given = [name for name in ids if name]
    if not ids[0] or len(set(given)) < len(given):
        raise ErcError(f"{table.where(ids.index(''))}: the dialogue id, in column {names[0]!r}, is missing.")
    table.how.append("A row with no dialogue id belongs to the dialogue above it.")
    return list(itertools.accumulate(ids, lambda above, name: name or above))


def _keys(
    table: Table, roles: Roles, options: Options, ids: list[str] | None, numbers: list[float] | None, texts: list[str]
) -> tuple[Sequence[Hashable], list[str] | None]:
    """For each row, something that only its dialogue's rows share, and the dialogue's id if it has one."""
    size = len(texts)
    if options.one_dialogue:
        return [0] * size, None
    if options.roles.get("dialogue") == ():
        return (texts if "rater" in roles else range(size)), None
    if table.groups:
        return table.groups, ids
    conversation = numbers is not None or "speaker" in roles
    if ids and "dialogue" not in options.roles and roles["dialogue"][0].lower() == "id":
        if conversation and len(set(ids)) == size > 1:
            ids = None  # it numbers the rows
        else:
            table.how.append("Rows with the same 'id' are one dialogue.")
    splits = table.parse(roles["split"][0], as_name) if "split" in roles else [""] * size
    if ids:
        restart = "split" in roles and _ids_start_again(ids, splits, numbers)
        if restart:
            table.how.append("Dialogue ids start again in each split.")
        return (list(zip(splits, ids, strict=True)) if restart else ids), ids
    settle = "(--columns dialogue=NAME, dialogue=all or dialogue=none says otherwise)"
    if not conversation:
        table.how.append(f"No column holds dialogue ids, so each row stands alone {settle}.")
        return (texts if "rater" in roles else range(size)), None
    if numbers and "rater" not in roles and numbers.count(min(numbers)) > 1:
        table.how.append(f"No column holds dialogue ids, so one begins wherever turn numbers start again {settle}.")
        return list(
            itertools.accumulate((b < a or b == numbers[0] for a, b in itertools.pairwise(numbers)), initial=0)
        ), None
    table.how.append(f"No column holds dialogue ids, so the rows are one conversation {settle}.")
    return splits, None


def _ids_start_again(ids: list[str], splits: list[str], numbers: list[float] | None) -> bool:
    """Tells files that were joined end to end from dialogues that were torn between splits."""
    places = list(zip(ids, numbers, strict=True)) if numbers else ids
    in_blocks = sum(1 for _ in itertools.groupby(splits)) == len(set(splits))
    return len(set(zip(splits, places, strict=True))) > len(set(places)) and (in_blocks or numbers is not None)


def _merge_raters(layout: Layout, numbers: list[float] | None) -> None:
    """Keeps a row for each turn. With no numbers, one rater's second "ok" is the same turn as another's second."""
    raters = layout.table.parse(layout.roles["rater"][0], as_name)
    for rows in layout.groups:
        first: dict[Hashable, int] = {}
        seen: Counter[Hashable] = Counter()
        for row in rows:
            turn = numbers and numbers[row], layout.speakers[row], layout.texts[row]
            seen[turn, raters[row]] += 1
            if (kept := first.setdefault((turn, seen[turn, raters[row]]), row)) != row:
                layout.repeats.setdefault(kept, []).append(row)
        rows[:] = first.values()


def _order_by_number(layout: Layout, numbers: list[float]) -> None:
    table = layout.table
    for rows in layout.groups:
        rows.sort(key=numbers.__getitem__)
        seen: dict[tuple[float, str | None], int] = {}
        for row in rows:  # a question and its answer may share a number, but then the speakers differ
            if (other := seen.setdefault((numbers[row], layout.speakers[row]), row)) != row:
                raise ErcError(
                    f"{table.where(row)}: has the same dialogue and turn number as {table.unit} "
                    f"{table.numbers[other]}. If several columns together identify a dialogue, use --columns "
                    "dialogue=A+B; if these are raters' copies, rater=NAME; to keep the rows as they stand, turn=none."
                )
    table.how.append("Turns are ordered by their number.")


def _order_by_time(layout: Layout, day_first: bool | None) -> None:
    """Reads dates both ways, unless told which, and stops only if that changes the order."""
    table, names = layout.table, layout.roles["time"]
    cells = [" ".join(map(as_text, parts)) for parts in zip(*(table.columns[name] for name in names), strict=True)]
    either = day_first is None and any(re.search(r"(?<![\d./-])\d\d?[./-]\d\d?[./-]\d\d", cell) for cell in cells)
    orders, faults = [], []
    for guess in (True, False) if either else (day_first is not False,):
        times = [seconds(cell, day_first=guess) for cell in cells]
        if None in times:
            faults.append(times.index(None))
        else:
            known = [time or 0.0 for time in times]
            orders.append([sorted(rows, key=known.__getitem__) for rows in layout.groups])
    if not orders:
        raise ErcError(
            f"{table.where(max(faults))}: the time in column {'+'.join(names)!r} is missing or cannot be read. "
            "Write it like 2025-03-31 14:05, or keep the rows as they stand with --columns time=none."
        )
    for rows, one, other in zip(layout.groups, orders[0], orders[-1], strict=True):
        if one != other:
            raise ErcError(
                f"{table.where(rows[0])}: the order of this dialogue depends on whether its dates put the day or "
                "the month first. Say which with --columns dates=dmy or dates=mdy."
            )
        if one != rows and ":" in cells[one[0]] and known[one[0]] + DAY / 2 < known[one[-1]] < DAY:
            raise ErcError(
                f"{table.where(rows[0])}: this dialogue's times have no date, and it may run past midnight. "
                "Add dates, or keep the rows as they stand with --columns time=none."
            )
    layout.groups = orders[0]
    table.how.append("Turns are ordered by their time.")
