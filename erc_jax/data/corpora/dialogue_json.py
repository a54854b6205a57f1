"""The JSON in which DAG-ERC and SPCL pass corpora around: a list of dialogues, each a list of turns."""

from collections.abc import Callable
from pathlib import Path

from erc_jax.data.corpora.corpus import Layout, file_a_split
from erc_jax.data.corpora.rows import Row, json_rows, read_json
from erc_jax.data.dialogue import Dialogue, Turn
from erc_jax.errors import ErcError


def dialogue_json(read_labels: Callable[[Row], tuple[str, ...] | None]) -> Layout:
    def read(path: Path) -> list[Dialogue]:
        if not isinstance(dialogues := read_json(path), list):
            raise ErcError(f"{path}: expected a list of dialogues.")
        return [
            Dialogue(str(index), tuple(map(turn, json_rows(turns, f"{path}, dialogue {index + 1}", "turn"))))
            for index, turns in enumerate(dialogues)
        ]

    def turn(row: Row) -> Turn:
        return Turn(row.text("text"), row.optional("speaker"), read_labels(row))

    return file_a_split(read, train="train_data.json", dev="dev_data.json", test="test_data.json")
