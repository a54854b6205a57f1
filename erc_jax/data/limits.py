"""The largest input that is accepted. Each limit is far above real use, so passing one is most likely a mistake."""

from erc_jax.errors import ErcError

MAX_FILE_BYTES = 1_000_000_000
MAX_FILE_TURNS = 5_000_000
MAX_DIALOGUE_TURNS = 10_000
MAX_TURN_CHARACTERS = 100_000
MAX_LABELS = 1_000


def check_limit(count: int, limit: int, unit: str, where: str, advice: str = "") -> None:
    if count > limit:
        raise ErcError(f"{where}: over the limit of {limit:,} {unit}. {advice}".rstrip())


def check_bytes(count: int, where: str) -> None:
    check_limit(count, MAX_FILE_BYTES, "bytes a file", where, "Split it into smaller files.")


def check_file_turns(count: int, where: str) -> None:
    check_limit(count, MAX_FILE_TURNS, "turns a file", where, "Split it into smaller files.")


def check_dialogue_turns(count: int, where: str, advice: str = "Split it into shorter ones.") -> None:
    check_limit(count, MAX_DIALOGUE_TURNS, "turns a dialogue", where, advice)


def check_characters(count: int, where: str) -> None:
    check_limit(count, MAX_TURN_CHARACTERS, "characters a turn", where)
