import socket

import pytest


@pytest.fixture(autouse=True)
def _loopback_only(monkeypatch):
    """No test here may reach a publisher, even if the code under test is wrong."""
    resolve = socket.getaddrinfo

    def guarded(host, *args, **kwargs):
        if host != "127.0.0.1":
            pytest.fail(f"tried to reach {host}")
        return resolve(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture
def put(tmp_path, monkeypatch):
    """Points ERC_CORPORA and ERC_CACHE at empty folders, and gives a function that writes a file under the first."""
    monkeypatch.setenv("ERC_CORPORA", str(tmp_path / "corpora"))
    monkeypatch.setenv("ERC_CACHE", str(tmp_path / "cache"))

    def write(name, content):
        path = tmp_path / "corpora" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def tiny_meld():
    """An invented MELD, by file name."""
    rows = (
        "Utterance,Speaker,Emotion,Dialogue_ID,Utterance_ID\n"
        "It’s the kettle…,Noor,surprise,4,3\n"
        '"Wait, what is that?",Ida,fear,4,0\n'
        "Tea?,Noor,neutral,2,0\n"
    )
    return {f"{split}_sent_emo.csv": rows for split in ("train", "dev", "test")}
