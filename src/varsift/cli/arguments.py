"""From the command's words to the library's arguments."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import varsift as vs
from varsift.checks import check_choice
from varsift.errors import InputError, import_extra
lazy from varsift.data.cluster import read_on_cluster
lazy from varsift.data.files import find_parts, read_sheet

OUTPUTS = ("save", "report", "graphml", "output")
CONNECTION_SECONDS = 10


def split_names(values: list[str]) -> list[str]:
    """Commas separate names, except inside brackets or backticks."""
    parts = (re.findall(r"(?:`[^`]*`|\([^()]*\)|\[[^\[\]]*\]|[^,])+", value) for value in values)
    return [re.sub(r"^`([^`]*)`$", r"\1", name.strip()) for names in parts for name in names]


def parse_expansion(text: str) -> Any:
    match = re.fullmatch(r"([A-Za-z]+)(?:[:=(]([0-9]*)\)?)?", text.strip())
    kind = check_choice(
        "--expand", match[1].lower() if match else text, ("products", "lags", "waves", "bumps")
    )
    if kind == "bumps":
        return vs.Bumps()
    if not (match and match[2]):
        raise InputError(f"--expand {kind} needs a number, as in {kind}:2")
    return getattr(vs, kind.title())(int(match[2]))


def library_options(options: dict[str, Any]) -> dict[str, Any]:
    options = {
        name: split_names(value)
        if name in ("include", "exclude", "categorical", "terms")
        else value
        for name, value in options.items()
    }
    if "expand" in options:
        options["expand"] = [parse_expansion(text) for text in split_names(options["expand"])]
    if "covariates" in options:
        if "include" in options:
            raise InputError("give --include or --covariates, not both")
        covariates = read_sheet(find_parts(Path(options.pop("covariates")))[0]).frame
        if options.get("target") in covariates.columns:
            options["target"] = covariates.drop_in_place(options["target"])
        options["include"] = covariates.drop(options.get("exclude", []), strict=False)
        options["exclude"] = [
            name for name in options.get("exclude", []) if name not in covariates.columns
        ]
        if not options["include"].width:
            del options["include"]
    return options


def check_outputs(options: dict[str, Any]) -> None:
    """Refuse before the work starts, and never write over an input."""
    taken: dict[Path, str] = {
        Path(options[name]).expanduser().resolve(): name
        for name in ("data", "model", "covariates")
        if name in options
    }
    for name in OUTPUTS:
        if name in options:
            path = Path(options[name]).expanduser().resolve()
            if path in taken:
                raise InputError(
                    f"--{name} would overwrite {options[name]!r}, which is the {taken[path]} file"
                )
            if path.is_dir() or not path.parent.is_dir():
                raise InputError(
                    f"can't write {options[name]!r}: "
                    f"{'it is a folder' if path.is_dir() else 'its folder does not exist'}"
                )
            taken[path] = f"--{name}"


@contextmanager
def open_data(path: str, scheduler: str | None) -> Iterator[Any]:
    if scheduler is None:
        yield sys.stdin.buffer if path == "-" else path
        return
    distributed = import_extra("distributed", "dask")
    try:
        client = distributed.Client(scheduler, timeout=CONNECTION_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"can't reach a Dask scheduler at {scheduler!r}: {error}") from None
    with client:
        yield read_on_cluster(Path(path))
