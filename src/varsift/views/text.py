"""A page as plain text."""

import textwrap

from rich.cells import cell_len

from varsift.views.formats import printable
from varsift.views.pages import Grid, page, reading_lines

WIDTH = 100


def as_text(result: object, with_reading: bool = True) -> str:
    title, blocks, reading = page(result)
    if reading is not None and with_reading:
        blocks = [*blocks, reading_lines(reading)]
    parts = [_grid(block) if isinstance(block, Grid) else paragraph(block) for block in blocks]
    return "\n\n".join(filter(None, [printable(title), *parts]))


def paragraph(lines: list[str]) -> str:
    wrapper = textwrap.TextWrapper(
        WIDTH, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    )
    return "\n".join(wrapper.fill(printable(line)) for line in lines)


def _grid(grid: Grid) -> str:
    if not grid.rows:
        return ""
    rows = [[printable(cell) for cell in row] for row in (grid.headers, *grid.rows)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def aligned(place: int, cell: str) -> str:
        padding = " " * (widths[place] - cell_len(cell))
        return cell + padding if place in grid.text else padding + cell

    return "\n".join("  ".join(aligned(*cell) for cell in enumerate(row)).rstrip() for row in rows)
