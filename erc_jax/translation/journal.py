"""What a translation job has done so far, kept in SQLite so that a kill loses one batch at most."""

import contextlib
import json
import sqlite3
from collections.abc import Iterator, Mapping
from pathlib import Path

from erc_jax.errors import ErcError
from erc_jax.translation.doubts import Translation

_TABLES = """
CREATE TABLE IF NOT EXISTS settings (name TEXT PRIMARY KEY, value TEXT);
CREATE TABLE IF NOT EXISTS translations (
    model TEXT, source TEXT, text TEXT, confidence REAL, fault TEXT, PRIMARY KEY (model, source)
);
CREATE TABLE IF NOT EXISTS outputs (digest TEXT PRIMARY KEY);
"""


class Journal:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def translations(self, model: str) -> dict[str, Translation]:
        rows = self._database.execute("SELECT source, text, confidence, fault FROM translations WHERE model=?", [model])
        return {source: Translation(*rest) for source, *rest in rows}

    def add(self, model: str, translations: Mapping[str, Translation]) -> None:
        rows = [(model, source, *translation) for source, translation in translations.items()]
        with self._database:
            self._database.executemany("INSERT INTO translations VALUES (?, ?, ?, ?, ?)", rows)

    def wrote(self, digest: str) -> bool:
        """Whether this job ever wrote an output with this checksum."""
        return self._database.execute("SELECT 1 FROM outputs WHERE digest=?", [digest]).fetchone() is not None

    def add_output(self, digest: str) -> None:
        with self._database:
            self._database.execute("INSERT OR IGNORE INTO outputs VALUES (?)", [digest])


@contextlib.contextmanager
def open_journal(path: Path, settings: Mapping[str, object]) -> Iterator[Journal]:
    """Opens or starts the journal of the job with these settings, and keeps other processes out of it."""
    wanted = {name: json.dumps(value) for name, value in settings.items()}
    path.touch(mode=0o600)  # it holds chats
    try:
        with contextlib.closing(sqlite3.connect(path, timeout=0)) as database:
            database.executescript(f"PRAGMA locking_mode=EXCLUSIVE; BEGIN EXCLUSIVE; {_TABLES} COMMIT;")
            stored = dict(database.execute("SELECT name, value FROM settings"))
            changed = [name for name in wanted if stored.get(name) != wanted[name]]
            # Settings bind only once there is work to protect, so that a mistyped first command can be put right.
            if changed and database.execute("SELECT 1 FROM translations").fetchone():
                raise ErcError(
                    f"{path} belongs to a translation with different {' and '.join(changed)}. "
                    "Repeat the command that began it, or choose another --output."
                )
            with database:
                database.executemany("REPLACE INTO settings VALUES (?, ?)", wanted.items())
            yield Journal(database)
    except sqlite3.Error as error:
        cause = "another `erc translate` is using it" if error.sqlite_errorcode == sqlite3.SQLITE_BUSY else error
        raise ErcError(f"{path}: {cause}.") from error
