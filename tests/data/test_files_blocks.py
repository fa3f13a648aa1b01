"""A file read in blocks gives what it gives when read whole."""

import gzip

import polars as pl
import pytest

from varsift.data.files import read_blocks, read_sheet
from varsift.errors import InputError

ROWS = "".join(f'{i};{i},5;"two\nlines; é";{i}" pipe\n' for i in range(400))
TEXT = f"A title\n\n;x;note;part\n{ROWS}Total;1;;\n\n"


@pytest.fixture(params=["t.csv", "t.csv.gz", "t.parquet"])
def path(request, tmp_path):
    (tmp_path / "t.csv").write_text(TEXT, encoding="utf-16")
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(TEXT.encode("cp1252")))
    read_sheet(tmp_path / "t.csv").frame.write_parquet(tmp_path / "t.parquet")
    return tmp_path / request.param


def blocks_of(tmp_path, text, cells=100):
    (tmp_path / "t.csv").write_bytes(text.encode("cp1252"))
    return list(read_blocks(tmp_path / "t.csv", cells=cells))


def test_blocks_add_up_to_the_whole(path):
    whole, blocks = read_sheet(path), list(read_blocks(path, cells=200))
    assert len(blocks) > 4
    assert whole.frame["x"].to_list() == [i + 0.5 for i in range(400)]
    assert pl.concat(block.frame for block in blocks).equals(whole.frame)
    assert all(block.set_aside == whole.set_aside for block in blocks)


def test_a_truncated_file_is_named(path):
    content = path.read_bytes()
    path.write_bytes(content[:-10] if path.suffix == ".csv" else content[: len(content) // 2])
    with pytest.raises(InputError, match=f"{path.name}.*truncated"):
        list(read_blocks(path, cells=200))


def test_later_blocks_keep_the_decimal_mark(tmp_path):
    blocks = blocks_of(tmp_path, "x;y\n" + "1,5;1\n" * 200 + "3,750;1.250\n" * 200)
    assert blocks[-1].frame.row(-1) == (3.75, 1250)


@pytest.mark.parametrize(("early", "late"), [("1,5", "2.5"), ("1.5", "2,5"), ("1.5", "oops")])
def test_a_change_of_spelling_is_a_problem(tmp_path, early, late):
    blocks = blocks_of(tmp_path, "x;y\n" + f"{early};1\n" * 200 + f"{late};1\n" * 200)
    problem = next(block.problems["x"] for block in blocks if block.problems)
    assert "data row 201" in problem
    assert blocks[-1].frame["x"].dtype == pl.String


def test_the_first_accent_may_come_late(tmp_path):
    blocks = blocks_of(tmp_path, "x,y\n" + "1,plain text\n" * 100_000 + "2,café\n", cells=50_000)
    assert blocks[-1].frame.row(-1) == (2, "café")


def test_a_part_without_rows_yields_nothing(tmp_path):
    assert blocks_of(tmp_path, "x,y\n") == []
