"""The text of `--columns`: what the user says outright about a file."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from erc_jax.data.files.names import USUAL, is_usual, plain
from erc_jax.errors import ErcError

_ROLES = (*USUAL, "raters")
_OF_SEVERAL_COLUMNS = "dialogue", "time", "labels", "raters"
_SYNONYMS = {"label": "labels", "emotion": "labels", "emotions": "labels"}


@dataclass(frozen=True)
class Options:
    roles: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # no names: no column has that role
    one_dialogue: bool = False
    sheet: str | None = None
    day_first: bool | None = None

    @property
    def headerless(self) -> bool:
        return any(name.isdecimal() for name in self.roles.get("text", ()))

    def is_text(self, name: str) -> bool:
        return plain(name) == plain(self.roles["text"][0]) if "text" in self.roles else is_usual(name, "text")


def parse_options(text: str | None) -> Options:
    """Reads `role=column,role=column+column,...`."""
    given: dict[str, str] = {}
    for item in filter(str.strip, (text or "").split(",")):
        key, _, value = (part.strip() for part in item.partition("="))
        key = _SYNONYMS.get(key.lower(), key.lower())
        if key not in (*_ROLES, "sheet", "dates") or not value or key in given:
            raise ErcError(
                f"--columns: cannot read {item.strip()!r}. Write ROLE=COLUMN, as in text=Body,speaker=From, and each "
                f"role once. The roles are {', '.join(_ROLES)}; there are also sheet=NAME and dates=dmy or mdy."
            )
        given[key] = value
    sheet, dates = given.pop("sheet", None), given.pop("dates", None)
    if dates not in (None, "dmy", "mdy"):
        raise ErcError("--columns: dates is dmy (day first) or mdy (month first).")
    if given.get("text") == "none":
        raise ErcError("--columns: text must name a column.")
    one_dialogue = given.get("dialogue") == "all"
    if one_dialogue:
        given["dialogue"] = "none"
    roles = {role: _names(role, value) for role, value in given.items()}
    return Options(roles, one_dialogue, sheet, None if dates is None else dates == "dmy")


def _names(role: str, value: str) -> tuple[str, ...]:
    if value == "none":
        return ()
    return tuple(name.strip() for name in value.split("+")) if role in _OF_SEVERAL_COLUMNS else (value,)
