"""What the plots have in common. Every name of a user's goes through `label` and `VERBATIM`."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from rich.cells import cell_len

from varsift.views.formats import printable

INK, BLUE, ORANGE, GREY, PALE = "#1c2733", "#2166ac", "#d95f02", "#808890", "#e6e9ed"
VERBATIM: dict[str, Any] = {"parse_math": False, "usetex": False}
MOST_ROWS, WIDEST_LABEL = 40, 28


def label(name: str) -> str:
    """A long name loses its middle, since similar names tend to differ at their ends."""
    text = printable(name)
    if cell_len(text) <= WIDEST_LABEL:
        return text
    half = WIDEST_LABEL * len(text) // cell_len(text) // 2
    return f"{text[:half]}…{text[1 - half :]}"


def name_rows(ax: Axes, names: Sequence[str]) -> None:
    """Row 0 is at the top."""
    ax.set_yticks(range(len(names)), list(map(label, names)), fontsize=9, **VERBATIM)
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0, pad=6)


def finish(ax: Axes, title: str, x_label: str = "", y_label: str = "") -> None:
    """The legend goes under the title, where it can cover no data."""
    has_legend = bool(ax.get_legend_handles_labels()[0])
    if has_legend:
        spacing: dict[str, Any] = {"borderaxespad": 0.1, "columnspacing": 1, "handletextpad": 0.4}
        ax.legend(
            loc="lower right",
            bbox_to_anchor=(1, 1),
            ncols=5,
            frameon=False,
            fontsize=8.5,
            **spacing,
        ).set_in_layout(False)
    ax.set_title(title, loc="left", fontsize=11, pad=22 if has_legend else 8, **VERBATIM)
    ax.set_xlabel(x_label, **VERBATIM)
    ax.set_ylabel(y_label, **VERBATIM)
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_axisbelow(True)


def say(ax: Axes, message: str) -> None:
    """In place of a plot that would be empty."""
    ax.text(0.5, 0.5, message, ha="center", va="center", color=GREY, transform=ax.transAxes)
    ax.set_axis_off()


def share_shown(shown: int, count: int, noun: str) -> str:
    return f" ({shown:,} of {count:,} {noun})" if shown < count else ""
