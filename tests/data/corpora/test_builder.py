import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tensorflow_datasets.core.utils import gcs_utils

from erc_jax.data.corpora import CORPORA, load_corpus
from erc_jax.data.corpora.builder import CorpusBuilder, build_and_read
from erc_jax.data.corpora.copies import Copy
from erc_jax.data.corpora.corpus import Layout
from erc_jax.data.dialogue import Dialogue, Turn


@pytest.fixture
def meld(put, tiny_meld):
    return [put(f"meld/{name}", text) for name, text in tiny_meld.items()]


turns = st.builds(
    Turn,
    st.text(),
    st.none() | st.text(),
    st.none() | st.lists(st.text(), max_size=2).map(tuple),
    st.none() | st.dictionaries(st.text(), st.integers(0, 3), max_size=2),
)
dialogues = st.builds(Dialogue, st.text(), st.lists(turns, max_size=3).map(lambda rest: (Turn("", labels=()), *rest)))


@settings(max_examples=5)
@given(st.lists(dialogues, min_size=1, max_size=20))
def test_dialogues_come_back_whole_and_in_order(written):
    with TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("ERC_CACHE", folder)
        copy = Copy(Path(folder), Layout((), lambda _: {"train": written}))
        assert build_and_read(CORPORA["meld"], copy) == {"train": written}


def test_an_unchanged_corpus_is_not_built_again(meld, monkeypatch):
    first = load_corpus("meld")
    monkeypatch.setattr(CorpusBuilder, "download_and_prepare", lambda *_, **__: pytest.fail("built again"))
    assert load_corpus("meld") == first


def test_an_edit_that_keeps_size_and_time_is_seen(meld):
    load_corpus("meld")
    before = meld[0].stat()
    meld[0].write_bytes(meld[0].read_bytes().replace(b"Tea", b"Pea"))
    os.utime(meld[0], ns=(before.st_atime_ns, before.st_mtime_ns))
    assert load_corpus("meld").train[1].turns[0].text == "Pea?"


def cut(path):
    path.write_bytes(path.read_bytes()[:50])


@pytest.mark.parametrize(
    ("pattern", "damage"),
    [("*train.array_record*", cut), ("*dev.array_record*", Path.unlink), ("dataset_info.json", cut), ("*.sha256", cut)],
)
def test_a_damaged_cache_is_rebuilt(meld, tmp_path, pattern, damage):
    first = load_corpus("meld")
    damage(next((tmp_path / "cache").rglob(pattern)))
    assert load_corpus("meld") == first


def test_loads_at_the_same_time_agree(meld):
    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(load_corpus, ["meld"] * 3)
    assert others == [first, first]


def test_the_bucket_of_tfds_is_never_asked(meld, monkeypatch):
    monkeypatch.setattr(gcs_utils, "gcs_path", lambda *_: pytest.fail("TFDS turned to its bucket"))
    assert len(load_corpus("meld").train) == 2


def test_only_loading_imports_tfds_and_it_prints_nothing(meld):
    script = """
import logging, sys
from erc_jax.data.corpora import is_corpus, language, load_corpus
assert is_corpus("emorynlp/json") and language("masac") == "hi-Latn"
assert "tensorflow_datasets" not in sys.modules
logging.basicConfig(level=logging.INFO)
load_corpus("meld")
assert "tensorflow" not in sys.modules
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (run.returncode, run.stdout, run.stderr) == (0, "", "")
