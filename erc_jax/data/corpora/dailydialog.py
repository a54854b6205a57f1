"""DailyDialog: as its one zip, as the three zips inside that, or unpacked."""

import io
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from erc_jax.data.corpora.corpus import Corpus, Layout, Splits
from erc_jax.data.corpora.rows import Row, line_rows
from erc_jax.data.dialogue import Dialogue, Task, Turn
from erc_jax.data.files.decode import decode, read_text
from erc_jax.data.limits import check_bytes
from erc_jax.errors import ErcError

_ARCHIVE = "ijcnlp_dailydialog.zip"
_PARTS = {"train": "train", "dev": "validation", "test": "test"}
_NUMBERED = "neutral", "anger", "disgust", "fear", "happiness", "sadness", "surprise"


def _names(part: str) -> tuple[str, str]:
    return f"dialogues_{part}.txt", f"dialogues_emotion_{part}.txt"


def _turns(row: Row, labels: Row) -> tuple[Turn, ...]:
    texts, numbers = row.text("line").removesuffix("__eou__").split("__eou__"), labels.text("line").split()
    if len(texts) != len(numbers):
        raise row.error(f"there are {len(texts)} turns, but {len(numbers)} labels in {labels.where}")
    return tuple(
        Turn(text.strip(), "AB"[index % 2], (labels.numbered_label(number, _NUMBERED),))
        for index, (text, number) in enumerate(zip(texts, numbers, strict=True))
    )


def _layout(patterns: list[str], read_lines: Callable[[Path, str, str], list[Row]]) -> Layout:
    def read_split(folder: Path, split: str, part: str) -> list[Dialogue]:
        texts, labels = (read_lines(folder, part, name) for name in _names(part))
        if len(texts) != len(labels):
            raise ErcError(f"{folder}: {' and '.join(_names(part))} have {len(texts)} and {len(labels)} lines.")
        return [
            Dialogue(f"{split}-{index}", _turns(*rows)) for index, rows in enumerate(zip(texts, labels, strict=True))
        ]

    def read(folder: Path) -> Splits:
        return {split: read_split(folder, split, part) for split, part in _PARTS.items()}

    return Layout(tuple(patterns), read)


def _zipped_lines(path: Path, *names: str) -> list[Row]:
    """Follows `names` through zips within zips, in memory, wherever in its zip each one lies."""
    check_bytes(path.stat().st_size, str(path))
    where, content = str(path), path.read_bytes()
    for name in names:
        try:
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                member = next((item for item in archive.infolist() if PurePosixPath(item.filename).name == name), None)
                if member is None:
                    raise ErcError(f"{where} lacks {name}.")
                check_bytes(member.file_size, f"{where}/{name}")
                where, content = f"{where}/{name}", archive.read(member)
        except (zipfile.BadZipFile, zlib.error, EOFError) as error:
            raise ErcError(f"{where}: this zip is damaged ({error}). Get it again.") from error
    return line_rows(decode(content, where)[0], where)


def _unpacked_lines(folder: Path, part: str, name: str) -> list[Row]:
    return line_rows(read_text(folder / part / name), str(folder / part / name))


DAILYDIALOG = Corpus(
    name="dailydialog",
    description="Everyday dialogues between two speakers, written for learners of English.",
    language="en",
    task=Task(tuple(sorted(_NUMBERED)), neutral="neutral"),
    headline="micro_f1_without_neutral",
    licence="CC BY-NC-SA 4.0",
    citation="Li et al., DailyDialog, IJCNLP 2017",
    origin=f"from inside http://yanran.li/files/{_ARCHIVE}",
    layouts=(
        _layout(
            [f"{part}.zip" for part in _PARTS.values()],
            lambda folder, part, name: _zipped_lines(folder / f"{part}.zip", name),
        ),
        _layout([_ARCHIVE], lambda folder, part, name: _zipped_lines(folder / _ARCHIVE, f"{part}.zip", name)),
        _layout([f"{part}/{name}" for part in _PARTS.values() for name in _names(part)], _unpacked_lines),
    ),
    downloads={
        f"http://yanran.li/files/{_ARCHIVE}": "c641e88cbf21fd7c1b57289387f9107d33fe8685a2b37fe8066b82776535ea89",
    },
)
