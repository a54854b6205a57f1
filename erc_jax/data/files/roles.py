"""Which column plays which role."""

import re
from collections.abc import Iterable, Sequence

from erc_jax.data.files.cells import is_flag
from erc_jax.data.files.grid import no_text_column
from erc_jax.data.files.names import EMOTIONS, USUAL, is_usual, plain
from erc_jax.data.files.options import Options
from erc_jax.data.files.table import Table, as_name
from erc_jax.errors import ErcError

Roles = dict[str, tuple[str, ...]]  # a role that no column plays is absent
LABEL_ROLES = "labels", "intensity", "raters"
_RATER = re.compile(r"(emotion|label)?(rater|annotator|ann|coder|judge|labell?er|worker)(\d+|[a-e])(emotion|label)?s?")
_NUMBERED_LABEL = re.compile(r"(emotion|label)s?\d+")


def usual_column(where: str, names: Iterable[str], role: str) -> str | None:
    names = list(names)
    for tier in USUAL[role]:
        found = [name for name in names if plain(name) in tier]
        if len(found) > 1:
            raise ErcError(
                f"{where}: the {role} may be in any of the columns {_listed(found)}. "
                f'Choose, as in --columns "{role}={found[0]}".'
            )
        if found:
            return found[0]
    return None


def find_roles(table: Table, options: Options, *, labelled: bool) -> Roles:
    """What `--columns` says, and the usual names for the rest. Label columns are left alone unless `labelled`."""
    wanted = [role for role in (*USUAL, "raters") if labelled or role not in LABEL_ROLES]
    if "text" in options.roles and not any(map(options.is_text, table.columns)):
        raise no_text_column(table.name, list(table.columns), options)
    roles = {
        role: tuple(_named(table, name) for name in options.roles[role]) for role in wanted if role in options.roles
    }
    for role in wanted:
        # Numbers order turns before times do, unless the user names a column of times.
        outranked = roles.get({"time": "turn", "turn": "time"}.get(role, ""))
        if role in roles or role not in USUAL or outranked:
            continue
        free = _free(table, roles)
        if table.groups:
            free = [name for name in free if role == "split" or (name in table.outer) == (role == "dialogue")]
        if role == "text":  # "line" and "dialogue" may as well hold numbers
            free = [name for name in free if plain(name) not in USUAL["text"][-1] or not _is_numbered(table, (name,))]
        name = usual_column(table.name, free, role)
        if name and (role != "turn" or _is_numbered(table, (name,))) and (role == "text" or _has_cells(table, name)):
            roles[role] = (*_qualifiers(name, free), name)
    if "text" not in roles:
        raise no_text_column(table.name, list(table.columns), options)
    if labelled:
        # A column of sentiment yields to any columns of emotions.
        last_resort = "labels" not in options.roles and plain("".join(roles.get("labels", ()))) in USUAL["labels"][-1]
        sentiment = roles.pop("labels") if last_resort else ()
        _find_label_columns(table, roles, hint=not sentiment)
        if not roles.get("raters"):
            roles.setdefault("labels", sentiment)
    return {role: names for role, names in roles.items() if names}


def describe(table: Table, roles: Roles) -> list[str]:
    how = ["Columns: " + ", ".join(f"{role}={'+'.join(names)}" for role, names in roles.items()) + "."]
    if unused := _free(table, roles):
        how.append(f"Other columns: {_listed(unused)}.")
    return how


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names))


def _free(table: Table, roles: Roles) -> list[str]:
    taken = {name for names in roles.values() for name in names}
    return [name for name in table.columns if name not in taken]


def _named(table: Table, wanted: str) -> str:
    found = [wanted] if wanted in table.columns else [name for name in table.columns if plain(name) == plain(wanted)]
    if len(found) != 1:
        raise ErcError(f"{table.name}: has no column {wanted!r}. Its columns are {_listed(list(table.columns))}.")
    return found[0]


def _has_cells(table: Table, name: str) -> bool:
    return any(map(as_name, table.columns[name]))


def _is_numbered(table: Table, names: Sequence[str]) -> bool:
    """Turns' ids may be hashes, which say nothing of order."""
    cells = [cell for name in names for cell in map(as_name, table.columns[name][:100]) if cell]
    return 2 * sum(bool(re.fullmatch(r"[^\W\d]*[ #-]?[\d.]+", cell)) for cell in cells) > len(cells)


def _qualifiers(name: str, free: Sequence[str]) -> list[str]:
    """Scene numbers start again in each episode, and times of day on each date."""
    wider = {"scene": ("season", "episode"), "time": ("date",), "starttime": ("date",)}
    return [other for key in wider.get(plain(name).removesuffix("id"), ()) for other in free if plain(other) == key]


def _find_label_columns(table: Table, roles: Roles, *, hint: bool) -> None:
    """Looks for a column for each rater, and for a column for each label."""
    free = [name for name in _free(table, roles) if name not in table.outer]
    raters = tuple(name for name in free if _RATER.fullmatch(plain(name)))
    if "raters" not in roles and len(raters) > 1:
        roles["raters"] = raters
    if "labels" in roles or roles.get("raters"):
        return
    numbered = [name for name in free if _NUMBERED_LABEL.fullmatch(plain(name))]
    if len(numbered) > 1:
        raise ErcError(
            f'{table.name}: say whether these columns are raters, with --columns "raters={"+".join(numbered)}", '
            f'or labels that all hold, with --columns "labels={"+".join(numbered)}".'
        )
    emotions = [name for name in free if plain(label_of(name)) in EMOTIONS]
    flags = [name for name in free if name in emotions or _holds_flags(table, name)]
    if len(emotions) > 1 and flags != emotions:
        others = [name for name in flags if name not in emotions]
        raise ErcError(
            f"{table.name}: cannot tell whether {_listed(others)} are labels too. Name the label columns, "
            f'as in --columns "labels={"+".join(emotions)}".'
        )
    if len(emotions) > 1:
        roles["labels"] = tuple(emotions)
    elif len(flags) > 1 and hint:
        table.how.append(f'No labels were read. If each has a column, say --columns "labels={"+".join(flags)}".')


def label_of(column: str) -> str:
    """The label that a column of flags stands for."""
    return re.sub(r"^(emotion|emo|label|is)[\s_.:-]+", "", column, flags=re.IGNORECASE)


def _holds_flags(table: Table, name: str) -> bool:
    cells = table.columns[name]
    if not all(map(is_flag, cells[:100])) or any(is_usual(name, role) for role in USUAL):
        return False
    values = set(map(as_name, cells))
    # A column that counts from 1 is no flag, and nor is a data frame's unnamed index.
    counts = values <= {"1", "2", "3"} or re.match(r"column \d|Unnamed", name)
    return values != {""} and not counts and all(map(is_flag, values))
