"""`erc convert`."""

from typing import Annotated

import typer

from erc_jax.commands.destination import destination
from erc_jax.commands.options import Columns


def convert(
    data: Annotated[str, typer.Argument(help="A corpus' name, a file, a folder of train, dev and test files, or -.")],
    columns: Columns = None,
) -> None:
    """Write the dialogues as JSON Lines on standard output. Several raters are merged by majority vote."""
    from erc_jax.data.files.jsonl import dialogue_line
    from erc_jax.data.sources import load_splits
    from erc_jax.terminal import say

    loaded = load_splits(data, columns)
    for sentence in loaded.how:
        say(sentence)
    with destination(None) as stream:
        for split, dialogues in loaded.splits.items():
            stream.writelines(dialogue_line(each, None if split == "all" else split) + "\n" for each in dialogues)
