"""Every Python block and every varsift command in the README and the docs runs."""

import io
import re
import shlex
import shutil
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

import pytest
from matplotlib import pyplot

from varsift.cli import run

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^(?:uv run )?varsift (.*)", re.MULTILINE)


def blocks(text: str) -> Iterator[tuple[str, str]]:
    """Each block's language and code, padded so that a traceback gives the page's own line."""
    for block in BLOCK.finditer(text):
        yield block[1], "\n" * text.count("\n", 0, block.start(2)) + block[2]


def run_command(line: str, monkeypatch: pytest.MonkeyPatch) -> int:
    """`< file` is honoured. What follows `|` or `>` is the shell's business, and is left out."""
    words = shlex.split(line, comments=True)
    given = Path(words[words.index("<") + 1]).read_bytes() if "<" in words else b""
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(given)))
    try:
        return run(list(takewhile(lambda word: word not in ("<", ">", "|"), words)))
    except SystemExit as stop:  # --help and --version
        return int(stop.code or 0)


@pytest.fixture
def _scratch_folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    pyplot.switch_backend("Agg")
    yield
    pyplot.close("all")


@pytest.mark.usefixtures("_scratch_folder")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, monkeypatch):
    namespace = {"__name__": "__main__"}
    for language, code in blocks(page.read_text(encoding="utf-8")):
        if language == "python":
            exec(compile(code, str(page), "exec"), namespace)
        else:
            for line in COMMAND.findall(code.replace("\\\n", " ")):
                assert run_command(line, monkeypatch) == 0, f"varsift {line}"
