import pytest

from erc_jax.data.sources import load_splits


@pytest.fixture
def load(tmp_path):
    """Saves a file's content and loads it."""

    def run(content, columns=None, name="chats.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_splits(path, columns)

    return run


@pytest.fixture
def read(load):
    """One field of each turn, dialogue by dialogue."""

    def run(content, field="text", **options):
        splits = load(content, **options).splits.values()
        return [[getattr(turn, field) for turn in dialogue.turns] for split in splits for dialogue in split]

    return run
