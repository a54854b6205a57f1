import gzip
import http.server
import threading

import pytest
from numpy.testing import assert_allclose

from erc_jax import ErcError
from erc_jax.pretrained import fasttext
from erc_jax.pretrained.fasttext import WordVectors, words_of

FILE = "5 2\nहै 1 0\nख़ुशी 0 2\nrare 4 4\n\u0643يا 6 0\nunused 9 9\n".encode()


@pytest.fixture(autouse=True)
def _scratch(tmp_path, monkeypatch):
    monkeypatch.setenv("ERC_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("ERC_CORPORA", raising=False)
    monkeypatch.setattr(fasttext, "FREQUENT_WORDS", 2)
    monkeypatch.setattr(fasttext, "ADDRESS", "file:///nowhere")


def test_words_keep_their_vowel_signs():
    assert words_of("मुझे ख़ुशी है।😀 ok?") == ["मुझे", "ख़ुशी", "है", "।", "😀", "ok", "?"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.vec", FILE),
        ("a.vec.gz", gzip.compress(FILE)),
        ("a.vec", b"\xef\xbb\xbf" + FILE.replace(b"\n", b" \r\n\r\n")),
    ],
)
def test_keeps_the_frequent_words_and_the_training_words(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    vectors = WordVectors.read(str(tmp_path / name), ["Rare کیا"])
    assert_allclose(vectors(["ख़ुशी है।", "RARE कुछ", "کیا", "unused", ""]), [[0.5, 1], [4, 4], [6, 0], [0, 0], [0, 0]])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.vec", b"word 1 2\n", "line 1: expected the number of words"),
        ("a.vec", b"2 2\na 1 2\nb 1\n", "line 3: expected a word and 2 numbers"),
        ("a.vec", b"2 2\na 1 2\n", "promises 2 words and holds 1"),
        ("a.vec.gz", gzip.compress(FILE)[:-12], "damaged or cut off"),
    ],
)
def test_a_bad_file_is_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ErcError, match=message):
        WordVectors.read(str(tmp_path / name), [])


def test_a_users_copy_is_found(tmp_path, monkeypatch):
    (tmp_path / "fasttext").mkdir()
    (tmp_path / "fasttext/cc.hi.300.vec").write_bytes(FILE)
    monkeypatch.setenv("ERC_CORPORA", str(tmp_path))
    assert len(WordVectors.read("hi", []).vectors) == 2


def test_a_broken_off_download_leaves_nothing_and_a_whole_one_is_kept(tmp_path, monkeypatch):
    body = gzip.compress(FILE)
    replies = [body[:20], body]

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(replies.pop(0))

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(fasttext, "ADDRESS", f"http://127.0.0.1:{server.server_port}")
        with pytest.raises(ErcError, match=r"broke off.*ERC_CORPORA/fasttext"):
            WordVectors.read("hi", [])
        assert not list(tmp_path.glob("cache/downloads/*"))
        assert len(WordVectors.read("hi", []).vectors) == len(WordVectors.read("hi", []).vectors) == 2
        server.shutdown()
