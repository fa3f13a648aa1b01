"""A page as HTML, for notebooks and reports."""

from collections.abc import Sequence
from html import escape

from varsift.views.formats import printable
from varsift.views.pages import Grid, page, reading_lines


def as_html(result: object) -> str:
    title, blocks, reading = page(result)
    if reading is not None:
        blocks = [*blocks, reading_lines(reading)]
    body = "".join(map(block_html, blocks))
    # The classes stop a notebook from reading a name between two dollar signs as TeX.
    return (
        '<div class="tex2jax_ignore '
        f'mathjax_ignore"><p><strong>{_text(title)}</strong></p>{body}</div>'
    )


def block_html(block: Grid | list[str]) -> str:
    if not isinstance(block, Grid):
        return f"<p>{'<br>'.join(map(_text, block))}</p>" if block else ""
    if not block.rows:
        return ""

    def line(tag: str, cells: Sequence[str]) -> str:
        sides = ("left" if place in block.text else "right" for place in range(len(block.headers)))
        return (
            "<tr>"
            + "".join(
                f'<{tag} style="text-align:{side}">{_text(cell)}</{tag}>'
                for side, cell in zip(sides, cells, strict=True)
            )
            + "</tr>"
        )

    body = "".join(line("td", row) for row in block.rows)
    return f"<table><thead>{line('th', block.headers)}</thead><tbody>{body}</tbody></table>"


def _text(text: str) -> str:
    return escape(printable(text))
