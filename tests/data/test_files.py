"""Whole files, saved in many ways, give the values that were meant."""

import datetime
import gzip
import io
import math
import subprocess
import sys

import openpyxl
import polars as pl
import pytest

from varsift.data.files import find_parts, read_sheet, type_text
from varsift.data.request import Hints
from varsift.errors import InputError

CLEAN = "n,size,town\n1200,1.5,São Paulo\n7,,None\n-3,2250.25,\n"
VALUES = {"n": [1200, 7, -3], "size": [1.5, None, 2250.25], "town": ["São Paulo", "None", None]}
ODD_NAMES = ["^a.*$", "*", "<b>x</b>", "$ [k]", "=1+1", "a"]


def read(text, **options):
    return read_sheet(io.BytesIO(text if isinstance(text, bytes) else text.encode()), **options)


def values(sheet):
    return {column.name: column.to_list() for column in sheet.frame.get_columns()}


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        *(CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")),
        *(CLEAN.replace(",", separator) for separator in (";", "\t", "|", " , ")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", ",,\n", "\n\n", "\n  \n")),
        *(CLEAN.replace(",,", f",{marker},") for marker in ("NA", '"NA"', "NaN", "#N/A", '""')),
        gzip.compress(CLEAN.encode(), mtime=0),
        CLEAN.rstrip(),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Sales, by town\n\n" + CLEAN,
        "Sales report,,\n,,\n" + CLEAN + ",,\n,,\n",
        "# a note, with a comma\n" * 100 + CLEAN,
        "# " + CLEAN,
        "Counts,Measures,\n" + CLEAN,
        CLEAN.replace("town\n", "town\npcs,m²,\n"),
        CLEAN + "Total,2251.75,\n",
        CLEAN + "\nSource: a survey\n",
        f"```csv\n{CLEAN}```\n",
        CLEAN.replace("ã", "a\u0303"),
        CLEAN.replace("1200", '"1,200"').replace("2250", '"2,250').replace(".25", '.25"'),
        CLEAN.replace("-3", "(3)"),
        CLEAN.replace("-3", "−3"),
        CLEAN.replace("1.5", "$1.5").replace("2250", "$2250"),
        "n;size;town\n1.200;1,5;São Paulo\n7;;None\n-3;2.250,25;\n",
        "n;size;town\n1\xa0200;1,5;São Paulo\n7;;None\n-3;2\xa0250,25;\n",
        'n, size, town\n1200, 1.5, "São Paulo"\n7, , "None"\n-3, 2250.25, ""\n',
        '"n" "size" "town"\n1200 1.5 "São Paulo"\n7 NA "None"\n-3 2250.25 NA\n',
        '   n     size  town\n1200      1.5  "São Paulo"\n   7  NA  None\n  -3  2250.25  NA\n',
    ],
    ids=lambda text: ascii(text)[:50],
)
def test_every_spelling_gives_the_clean_table(text):
    sheet = read(text)
    assert values(sheet) == VALUES
    assert sheet.frame.dtypes == [pl.Int64, pl.Float64, pl.String]
    assert not sheet.problems
    assert not sheet.set_aside


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x\n1,5\n2,25\n", {"x": [1.5, 2.25]}),
        ("body mass\n1\n\n3\n\n", {"body mass": [1, None, 3]}),
        ("a,b\n1,5\n2,250\n", {"a": [1, 2], "b": [5, 250]}),
        ("1.5,2\n3,4\n", {"x0": [1.5, 3], "x1": [2, 4]}),
        ("0,1,2\n5,3,4\n", {"0": [5], "1": [3], "2": [4]}),
        ("land,2019,2020\nPeru,3,4\n", {"land": ["Peru"], "2019": [3], "2020": [4]}),
        ("a,b\nx,y\nz,w\n", {"a": ["x", "z"], "b": ["y", "w"]}),
        ("a,b\n1,2\nNA,NA\n\n3,4\n", {"a": [1, None, 3], "b": [2, None, 4]}),
        ("a,b\nTRUE,\nfalse,\n", {"a": [True, False], "b": [None, None]}),
        ("a,b\n9007199254740993,inf\n1,-Inf\n", {"a": [2**53 + 1, 1], "b": [math.inf, -math.inf]}),
        ('a,b\n1,5" pipe\n2,"x\ny"\n', {"a": [1, 2], "b": ['5" pipe', "x\ny"]}),
        ("a,b\n1,x|y\n2,z|w\n", {"a": [1, 2], "b": ["x|y", "z|w"]}),
        ("a,b\n1.234,1\n2.345,2\n", {"a": [1.234, 2.345], "b": [1, 2]}),
        ('a,b\n"1,200",1.234\n"3,750",2.345\n', {"a": [1200, 3750], "b": [1.234, 2.345]}),
        ("town\nNew York\nSan Jose\nRome\n", {"town": ["New York", "San Jose", "Rome"]}),
        ("shop,2019 sales\na,2\nb,5\n", {"shop": ["a", "b"], "2019 sales": [2, 5]}),
        ("a,b\r\n12kg,5%\r2.5kg,6%\n", {"a": [12, 2.5], "b": [5, 6]}),
        ("a,b\n?,?\n1,2\n3,4\n", {"a": [None, 1, 3], "b": [None, 2, 4]}),
        ("x^2,PAR1\n1,2\n", {"x^2": [1], "PAR1": [2]}),
    ],
)
def test_small_tables(text, expected):
    assert values(read(text)) == expected


def test_a_late_fraction_is_kept():
    assert values(read("a,b\n" + "1,2\n" * 500 + "2.5,3\n"))["a"][-2:] == [1, 2.5]


def test_a_late_point_among_decimal_commas_groups_thousands():
    sheet = read("a.1;b\n" + "1,5;2\n" * 500 + "1.250;3\n")
    assert values(sheet)["a.1"][-2:] == [1.5, 1250]
    assert sheet.notes == ("decimal commas",)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('"","a","b"\n"1",5,6\n"2",7,8\n', "row numbers"),
        ('"a" "b"\n"1" 5 6\n"2" 7 8\n', "row numbers"),
        ('"a","b"\n"Fiat 128",5,6\n"Volvo",7,8\n', "row names"),
    ],
)
def test_row_names_are_set_aside(text, reason):
    sheet = read(text)
    assert sheet.set_aside == {"column_1": reason}
    assert sheet.frame.select("a", "b").rows() == [(5, 6), (7, 8)]


@pytest.mark.parametrize(
    "date", ["2024-01-31", "31.01.2024", "1/31/24 10:30", "31 Jan 2024", "Jan-24"]
)
def test_dates_are_set_aside(date):
    assert read(f"day,y\n{date},1\n{date},2\n").set_aside == {"day": "dates"}


@pytest.mark.parametrize("mark", ["N/A", "null", "?", "."])
def test_other_marks_are_missing_only_among_numbers(mark):
    found = values(read(f"x;town\n1,5;Rome\n{mark};{mark}\n2;Bern\n"))
    assert found == {"x": [1.5, None, 2], "town": ["Rome", mark, "Bern"]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("last_row", ["5,6.5,Köln", "NA,NA,Köln", '5,"6.5", K"ln'])
def test_a_large_file_reads_as_its_bytes_do(tmp_path, monkeypatch, encoding, last_row):
    monkeypatch.setattr("varsift.data.files.text.MAPPED_BYTES", 1)
    monkeypatch.setattr("varsift.data.files.delimited.HEAD_BYTES", 512)
    content = ("Sales\nn,size,town\n" + "1,2.5,Rome\n" * 500 + last_row).encode(encoding)
    (tmp_path / "[a].csv").write_bytes(content)
    found = values(read_sheet(tmp_path / "[a].csv"))
    assert found == values(read(content))
    assert len(found["n"]) == 501


@pytest.mark.parametrize(
    ("cells", "culprit"),
    [
        (["1", "2", "about 3"], "'about 3' in data row 3"),
        (["low", "low", "low", "1", "2"], "'low' in data row 1"),
        (["1.5", "-", "2"], "'-' in data row 2"),
        (["12", "3,750"], "'3,750' in data row 2"),
        (["12", "3.750"], "'3.750' in data row 2"),
        (["1.5", "2.5", "3,5"], "'3,5' in data row 3"),
        (["1 kg", "2 kg", "3 lb"], "'3 lb' in data row 3"),
    ],
)
def test_a_cell_in_the_way_is_named(cells, culprit):
    sheet = read("x;y\n" + "".join(f"{cell};1\n" for cell in cells))
    assert f"column 'x' looks numeric, but {culprit}" in sheet.problems["x"]
    assert values(sheet)["x"] == cells


def test_text_columns_stay_as_written():
    sheet = read("zip,y\n 007 ,1\nNA,2\n1.50,3\n", hints=Hints(text=["zip", "absent"]))
    assert values(sheet) == {"zip": ["007", None, "1.50"], "y": [1, 2, 3]}


def test_names_are_never_patterns(tmp_path):
    rows = [ODD_NAMES, ["1,5", "x", "NA", "true", "2", "3"], ["2,5", "y ", "1", "false", "<1", "4"]]
    frame = pl.DataFrame(rows[1:], schema=ODD_NAMES, orient="row")
    frame.write_parquet(tmp_path / "t.parquet")
    expected = [[1.5, 2.5], ["x", "y"], [None, 1], [True, False], ["2", "<1"], [3, 4]]
    for sheet in (
        read("\n".join(";".join(row) for row in rows)),
        read_sheet(tmp_path / "t.parquet"),
        type_text(frame),
    ):
        assert values(sheet) == dict(zip(ODD_NAMES, expected, strict=True))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("a,b\n", "no rows"),
        ("a,b,a\n1,2,3\n", "duplicate column names: 'a'"),
        ("a,b\n1,2\n3,4\n5,6,7\n8,9\n", "line 4 has 3 fields"),
        ('a,b\n1,x\n2,"y\n3,z\n', "line 3 is never closed"),
        ("a,b,c\n1,2,3\n4,5,6\n7,8", "truncated"),
        (b"PK\x03\x04 and no more", "truncated"),
        (bytes(range(256)), "not text"),
    ],
)
def test_bad_input_is_one_line(text, cause):
    with pytest.raises(InputError, match=cause) as raised:
        read(text)
    assert "\n" not in str(raised.value)


def test_workbook_keeps_every_digit(tmp_path):
    day = datetime.date(2024, 1, 31)
    rows = [
        ["Report"],
        [],
        ["stored", "tiny", "typed", "thousands", "day", "ok"],
        [1.234, 1e-20, "1,5", "2,250", day, True],
        [2.345, math.pi, "NA", 7, day, False],
    ]
    sheet = read_sheet(workbook(tmp_path / "t.xlsx", data=rows))
    assert values(sheet)["stored"] == [1.234, 2.345]
    assert values(sheet)["tiny"] == [1e-20, math.pi]
    assert values(sheet)["typed"] == [1.5, None]
    assert values(sheet)["ok"] == [True, False]
    assert list(sheet.problems) == ["thousands"]
    assert sheet.set_aside == {"day": "dates"}
    assert sheet.notes == ("read sheet 'data'", "skipped 2 title rows", "decimal commas")


def test_workbook_with_several_sheets_needs_a_choice(tmp_path):
    path = workbook(tmp_path / "t.xlsx", first=[["a"], [1]], second=[["b"], [2]])
    assert values(read_sheet(path, sheet="second")) == {"b": [2]}
    with pytest.raises(InputError, match="'first', 'second'"):
        read_sheet(path)
    with pytest.raises(InputError, match="did you mean 'second'"):
        read_sheet(path, sheet="secnod")


def test_parquet_keeps_its_types(tmp_path):
    frame = pl.DataFrame({"a": [1.0, math.nan], "b": [1, 2], "code": [7, 8]})
    frame.cast({"a": pl.Float32, "b": pl.Int8}).write_parquet(tmp_path / "t[1].parquet")
    sheet = read_sheet(tmp_path / "t[1].parquet", hints=Hints(text=["code"]))
    assert sheet.frame.dtypes == [pl.Float32, pl.Int8, pl.String]
    assert sheet.frame.fill_nan(None).to_dict(as_series=False) == {
        "a": [1, None],
        "b": [1, 2],
        "code": ["7", "8"],
    }


def test_frames_are_typed_like_files():
    frame = pl.DataFrame({"x": [0.5, 1.5], "n": ["3,750", " 12"], "level": ["None", "NA"]})
    assert values(type_text(frame)) == {"x": [0.5, 1.5], "n": [3750, 12], "level": ["None", None]}


def test_parts_come_in_natural_order(tmp_path):
    for name in ("p10.csv", "p2.csv", "p[1].csv", ".p0.csv", "_SUCCESS", "notes.md"):
        (tmp_path / name).touch()
    for path in (tmp_path, tmp_path / "*.csv"):
        assert [part.name for part in find_parts(path)] == ["p2.csv", "p10.csv", "p[1].csv"]
    assert find_parts(tmp_path / "p[1].csv") == [tmp_path / "p[1].csv"]
    with pytest.raises(InputError, match=r"did you mean .*p10\.csv"):
        find_parts(tmp_path / "p100.csv")


def test_plain_text_loads_no_other_library():
    code = (
        "import io, sys; from varsift.data.files import read_sheet;"
        "read_sheet(io.BytesIO(b'a,b\\n1,x\\n'));"
        "assert not {'pandas', 'pyarrow', 'fastexcel', 'charset_normalizer'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
