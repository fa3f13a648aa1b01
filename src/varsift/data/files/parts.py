"""Find the data files that a path stands for."""

import re
from pathlib import Path

from varsift.errors import InputError, unknown_name

DATA_FILE = re.compile(r"\.((csv|tsv|txt)(\.gz)?|parquet|pq|xls[xmb]?|ods)$", re.IGNORECASE)
NOT_DATA = (".", "_", "~$")  # hidden files, Spark's _SUCCESS, Excel's lock files


def find_parts(path: Path) -> list[Path]:
    """A file itself, or the data files of a folder or a glob, with part-2 before part-10."""
    if path.is_dir():
        folder, found = path, [part for part in path.rglob("*") if DATA_FILE.search(part.name)]
    elif path.exists():
        return [path]
    else:
        folder = next((parent for parent in path.parents if parent.is_dir()), Path())
        try:
            found = list(folder.glob(str(path.relative_to(folder))))
        except ValueError as error:
            raise InputError(f"can't search for {str(path)!r}: {error}") from error
    parts = [
        part
        for part in found
        if part.is_file()
        and not any(name.startswith(NOT_DATA) for name in part.relative_to(folder).parts)
    ]
    if parts:
        return sorted(parts, key=_natural_order)
    if folder == path:
        raise InputError(f"the folder {str(path)!r} holds no CSV, Excel or Parquet file")
    raise unknown_name("file", str(path), sorted(map(str, folder.glob("[!.]*"))))


def _natural_order(path: Path) -> list[str | int]:
    pieces = re.split(r"(\d+)", str(path))
    return [int(piece) if piece.isdecimal() else piece.casefold() for piece in pieces]
