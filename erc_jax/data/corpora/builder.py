"""The TFDS builder of each corpus, and the cache of what it builds. TensorFlow is not needed."""

import contextlib
import hashlib
import json
import logging
import shutil
import types
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, ClassVar

import tensorflow_datasets as tfds
from filelock import FileLock
from tensorflow_datasets.proto import tf_example_pb2

from erc_jax.data.corpora.copies import Copy
from erc_jax.data.corpora.corpus import Corpus, Splits
from erc_jax.data.dialogue import Dialogue, Turn
from erc_jax.data.limits import check_characters, check_dialogue_turns
from erc_jax.errors import ErcError
from erc_jax.storage import cache_folder

# A change to the code that parses a corpus must rebuild it, as a change to its files does.
_READERS = sorted(path for kind in ("corpora", "files") for path in (Path(__file__).parents[1] / kind).glob("*.py"))


class _LocalInfo(tfds.core.DatasetInfo):
    def initialize_from_bucket(self) -> None:
        """TFDS would ask its bucket on Google Cloud about the corpus."""


class CorpusBuilder(tfds.core.GeneratorBasedBuilder, skip_registration=True):  # type: ignore[call-arg]
    """The shared base. An example is a dialogue: its id, and its turns as JSON: [text, speaker, labels, intensity].

    One string, unlike nested features, tells an unlabelled turn from one with no emotion, and is quick to read.
    """

    VERSION = tfds.core.Version("1.0.0")
    code_path = None  # to find it, TFDS imports importlib_resources, on which it does not depend
    corpus: ClassVar[Corpus]

    def __init__(self, copy: Copy, data_dir: Path):
        self.copy = copy
        super().__init__(data_dir=data_dir, file_format="array_record")

    def _info(self) -> tfds.core.DatasetInfo:
        return _LocalInfo(
            builder=self,
            description=self.corpus.description,
            features=tfds.features.FeaturesDict({"id": tfds.features.Text(), "turns": tfds.features.Text()}),
            citation=self.corpus.citation,
            license=self.corpus.licence,
            disable_shuffling=True,
        )

    def _split_generators(self, dl_manager: tfds.download.DownloadManager) -> dict[str, Iterator[Any]]:
        return {split: self._generate_examples(dialogues) for split, dialogues in _read(self.copy).items()}

    def _generate_examples(self, dialogues: list[Dialogue]) -> Iterator[tuple[int, dict[str, str]]]:
        for index, dialogue in enumerate(dialogues):
            turns = [(turn.text, turn.speaker, turn.labels, turn.intensity) for turn in dialogue.turns]
            yield index, {"id": dialogue.id, "turns": json.dumps(turns)}

    def _log_download_bytes(self) -> None:
        """TFDS would print to standard output, which is for results."""

    _log_download_done = _log_download_bytes

    def dialogues(self, split: str) -> list[Dialogue]:
        # Reading the protocol buffers directly is several times as fast as TFDS' decoding to NumPy.
        source = self.as_data_source(split, deserialize_method=tfds.decode.DeserializeMethod.RAW_BYTES)
        return [_dialogue(record) for record in source.__getitems__(range(len(source)))]


def builder_class(corpus: Corpus) -> type[CorpusBuilder]:
    members = {"name": corpus.name.replace("/", "_"), "corpus": corpus, "__module__": __name__}
    # TFDS' registry has its own `goemotions`.
    return types.new_class("Builder", (CorpusBuilder,), {"skip_registration": True}, lambda body: body.update(members))


def _read(copy: Copy) -> Splits:
    splits = copy.layout.read(copy.folder)
    for split, dialogues in splits.items():
        _check(dialogues, f"{copy.folder}, {split} split")
    return splits


def build_and_read(corpus: Corpus, copy: Copy) -> Splits:
    """A cache that is full or read-only costs only time."""
    try:
        return _through_cache(corpus, copy)
    except OSError, RuntimeError:  # ArrayRecord raises the second
        return _read(copy)


def _through_cache(corpus: Corpus, copy: Copy) -> Splits:
    """Reads the built corpus, after building it if its files, the readers or the built records have changed."""
    make_builder = builder_class(corpus)
    folder = cache_folder("corpora") / make_builder.name
    stamp = folder.with_suffix(".sha256")
    sources = _checksum([*copy.files, *_READERS]) + tfds.__version__.encode()
    with FileLock(folder.with_suffix(".lock")), _quiet():
        if not stamp.is_file() or stamp.read_bytes() != sources + _checksum(folder.rglob("*")):
            shutil.rmtree(folder, ignore_errors=True)
            config = tfds.download.DownloadConfig(try_download_gcs=False)
            make_builder(copy, folder).download_and_prepare(download_config=config)
            stamp.write_bytes(sources + _checksum(folder.rglob("*")))
        builder = make_builder(copy, folder)
        return {split: builder.dialogues(split) for split in builder.info.splits}


def _check(dialogues: list[Dialogue], where: str) -> None:
    if not any(turn.labels is not None for dialogue in dialogues for turn in dialogue.turns):
        raise ErcError(f"{where}: there are no labelled turns.")
    for dialogue in dialogues:
        place = f"{where}, dialogue {dialogue.id}"
        if not dialogue.turns:
            raise ErcError(f"{place}: there are no turns.")
        check_dialogue_turns(len(dialogue.turns), place)
        check_characters(max(len(turn.text) for turn in dialogue.turns), place)


def _dialogue(record: bytes) -> Dialogue:
    features = tf_example_pb2.Example.FromString(record).features.feature
    rows = json.loads(features["turns"].bytes_list.value[0])
    turns = (
        Turn(text, speaker, labels if labels is None else tuple(labels), levels)
        for text, speaker, labels, levels in rows
    )
    return Dialogue(features["id"].bytes_list.value[0].decode(), tuple(turns))


def _checksum(paths: Iterable[Path]) -> bytes:
    digest = hashlib.sha256()
    for path in sorted(filter(Path.is_file, paths)):
        with path.open("rb") as file:
            digest.update(bytes(path) + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest().encode()


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """Hides TFDS' progress bars and its log."""
    logger = logging.getLogger("absl")
    disabled, logger.disabled = logger.disabled, True
    tfds.disable_progress_bar()
    try:
        yield
    finally:
        logger.disabled = disabled
