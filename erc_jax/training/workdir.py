"""A run's folder. No run overwrites or resumes a different one."""

import contextlib
import itertools
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from safetensors import SafetensorError

from erc_jax import hosts, places
from erc_jax.errors import ErcError
from erc_jax.places import Place
from erc_jax.training.identity import Identity, differences
from erc_jax.training.locks import locked

_LAST_FILES = ("model.json", "metrics.json")  # the one marks a whole model, and the other a finished run


def obstacle(folder: Place, identity: Identity) -> str | None:
    """Why this run cannot have the folder."""
    if not (folder / "run.json").exists():
        if not folder.is_dir():
            return "is a file" if folder.exists() else None
        # A bucket lists a folder that was made by hand as one of its own entries.
        used = any(entry != folder and not entry.name.startswith(".") for entry in folder.iterdir())
        return "holds other files" if used else None
    try:
        changed = differences(identity, json.loads((folder / "run.json").read_bytes()))
    except ValueError, TypeError:
        return "has a damaged run.json"
    return f"holds another run, which differs in {changed}" if changed else None


def is_finished(folder: Place) -> bool:
    return all((folder / name).exists() for name in ("metrics.json", "model/model.json"))


def default_workdir(name: str, identity: Identity) -> Path:
    """`runs/NAME`, or the first of `runs/NAME-2`, ... that is free or holds this very run."""
    name = re.sub(r"[\s/\\]+", "-", name)
    paths = (Path("runs", name if number == 1 else f"{name}-{number}") for number in itertools.count(1))
    return Path(hosts.from_first(lambda: str(next(path for path in paths if obstacle(path, identity) is None))))


@dataclass
class Workdir:
    """A claimed folder. Every host calls these methods alike, and the first does the work."""

    path: Place
    check_lock: Callable[[], None] = lambda: None

    def change(self, job: Callable[[], None]) -> None:
        def checked() -> None:
            self.check_lock()
            job()

        hosts.from_first(checked)

    def publish(self, write: Callable[[Path], None]) -> None:
        """Adds the files with which `write` fills an empty local folder."""

        def add() -> None:
            try:
                places.publish(write, self.path, _LAST_FILES)
            except (OSError, SafetensorError) as error:
                raise unwritable(self.path, error) from error

        self.change(add)


def unwritable(folder: Place, cause: object) -> ErcError:
    return ErcError(
        f"Could not write to {folder}: {cause}. What was saved before is kept. Mend that, and repeat the command."
    )


@contextlib.contextmanager
def claim(folder: Place, identity: Identity) -> Iterator[Workdir]:
    first, *others = hosts.gather(identity)
    for number, other in enumerate(others, 1):
        if changed := differences(first, other):
            raise ErcError(f"Hosts 0 and {number} differ in {changed}. Give all the same command and files.")
    workdir = Workdir(folder)
    with contextlib.ExitStack() as stack:
        hosts.from_first(lambda: setattr(workdir, "check_lock", stack.enter_context(_taken(folder, identity))))
        if hosts.largest(not (folder / "run.json").exists()):
            raise ErcError(f"Not every host sees {folder}. Choose a --workdir on a shared file system or on gs://.")
        yield workdir


@contextlib.contextmanager
def _taken(folder: Place, identity: Identity) -> Iterator[Callable[[], None]]:
    def check() -> None:
        with places.reaching(folder):
            if found := obstacle(folder, identity):
                raise ErcError(f"{folder} {found}. Choose another --workdir.")

    check()  # before anything is written there
    with locked(folder) as check_lock:
        check()
        for left_by_a_kill in folder.glob(".stage-*"):
            places.remove(left_by_a_kill)
        if not (folder / "run.json").exists():
            text = json.dumps(identity, indent=2, ensure_ascii=False, allow_nan=False) + "\n"
            places.publish(lambda stage: (stage / "run.json").write_bytes(text.encode()), folder)
        try:
            yield check_lock
        except ErcError:
            # A run that fails before it has saved anything leaves the folder free for the mended command.
            if {entry.name for entry in folder.iterdir()} <= {"run.json", ".lock"}:
                check_lock()
                (folder / "run.json").unlink()
            raise
