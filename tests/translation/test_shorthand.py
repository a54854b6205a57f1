import pytest

from erc_jax.errors import ErcError
from erc_jax.translation.shorthand import ENGLISH, expand, read_shorthand


def test_only_whole_words_are_expanded():
    table = read_shorthand(ENGLISH)
    assert expand("PLZ, r u ok w/o me?", table) == "please, are you ok without me?"
    assert expand("u're late, u'll see", table) == "you're late, you'll see"
    untouched = "The U.S. u-turn on R&D in r/pics, but true"
    assert expand(untouched, table) == untouched


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_list_as_editors_save_it(tmp_path, encoding):
    path = tmp_path / "list.txt"
    path.write_bytes("# mine\r\n\r\n NP=no problem \r\ny’all = you all\r\n".encode(encoding))
    assert read_shorthand(path) == {"np": "no problem", "y'all": "you all"}


@pytest.mark.parametrize("line", ["plz please", "plz =", "two words = x"])
def test_a_bad_line_is_named(tmp_path, line):
    path = tmp_path / "list.txt"
    path.write_text(f"u = you\n{line}\n")
    with pytest.raises(ErcError, match=r"list\.txt, line 2"):
        read_shorthand(path)
