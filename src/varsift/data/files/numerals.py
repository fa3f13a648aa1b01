"""Numbers as people write them, with decimal commas, thousands marks, signs and units."""

import polars as pl

# Each pattern is read by Python's `re` as well as by Polars.
NUMBER = r"[-+]?([0-9]([0-9.,]|[ '’][0-9]{3})*|[.,][0-9]+)([eE][-+]?[0-9]+)?|[-+]?(?i:inf(inity)?)"
UNDECIDED = r"^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$"  # 3,750 is 3750 or 3.75
WRITTEN_WITH = {
    mark: rf"^[-+]?(([0-9]*|[1-9][0-9]{{0,2}}([{group} '’][0-9]{{2,3}})*[{group} '’][0-9]{{3}})"
    rf"([{mark}][0-9]*)?([eE][-+]?[0-9]+)?|(?i:inf(inity)?))$"
    for mark, group in (".,", ",.")
}
UNIT = r"[$€£¥₹] ?| ?[$€£¥₹%]$| [\p{L}°][\p{L}/]{0,4}[23]?$|([kcm]?[gml]|lbs?|°[CF]?)$"


def bare(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Split cells into a number with a plain sign in front, and the unit written beside it."""
    if not cells.str.contains(r"[^-+0-9.,eE]|-$").any():
        return cells, cells.clear(len(cells))
    cells = cells.str.normalize("NFKC").str.replace("^[−–]", "-")
    cells = cells.str.replace(r"^\((.+)\)$|^(.+)-$", "-${1}${2}")  # as accountants write them
    return cells.str.replace(UNIT, ""), cells.str.extract(UNIT, 0).str.strip_chars()


def fitting_marks(numbers: pl.Series) -> set[str]:
    """The decimal marks under which every cell is a number."""
    return {mark for mark, pattern in WRITTEN_WITH.items() if numbers.str.contains(pattern).all()}


def parse(numbers: pl.Series, mark: str) -> pl.Series | None:
    """Read cells that are all written with this decimal mark."""
    if mark == ".":
        return parse_plain(numbers.str.replace_all("[, '’]", ""))
    return parse_plain(numbers.str.replace_all("[. '’]", "").str.replace(",", ".", literal=True))


def parse_plain(cells: pl.Series) -> pl.Series | None:
    """Read cells as a program writes them, and as integers if possible, which are exact."""
    for dtype in (pl.Int64, pl.Float64):
        if cells[:8].cast(dtype, strict=False).null_count() == cells[:8].null_count():
            values = cells.cast(dtype, strict=False)
            if values.null_count() == cells.null_count():
                return values
    return None
