"""The options that every fitting function takes, and the way from them to a design."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypedDict

from varsift.checks import (
    check_count,
    check_flag,
    check_names,
    check_optional_count,
    check_positive,
)
from varsift.data.build import Builder
from varsift.data.design import Design
from varsift.data.inputs import is_frame
from varsift.data.request import Request
from varsift.data.stream import streamed_design
from varsift.errors import InputError, NotFiniteError, unknown_name
from varsift.linalg.solution import Solution
from varsift.results.analysis import Analysis, Setting
from varsift.threads import working
from varsift.views.progress import progress_bar

type Terms = str | Sequence[str] | Sequence[int] | None

SHARED_HELP = """
    `data` is a path (a file, a folder or a pattern), a data frame or a matrix, whose columns are
    x0, x1, ... `target` is a column's name, a formula or a vector.

    Shared options:
        include: terms that are forced in, or a frame of further columns to force in.
        exclude: terms that are left out.
        categorical: columns whose numbers are codes.
        weights: precision weights, as a vector or a column's name.
        intercept: True by default.
        sigma2: a known error variance, for Cp.
        sheet: the sheet of a workbook.
        threads: all cores by default.
        progress: True shows a bar after a second, on a terminal or in a notebook.
    """


class Shared(TypedDict, total=False):
    include: Any
    exclude: Terms
    categorical: Terms
    weights: Any
    intercept: bool
    sigma2: float | None
    sheet: str | None
    threads: int | None
    progress: bool


def with_shared_help[Function: Callable[..., Any]](function: Function) -> Function:
    function.__doc__ = (function.__doc__ or "").rstrip() + "\n" + SHARED_HELP
    return function


@dataclass(frozen=True)
class Call:
    """A checked call of one of the public functions."""

    method: str
    data: Any
    request: Request
    sigma2: float | None
    threads: int | None
    progress: bool

    @classmethod
    def checked(
        cls, function: Callable[..., Any], data: Any, target: Any, options: Mapping[str, Any]
    ) -> Call:
        for name in options.keys() - Shared.__annotations__.keys():
            raise unknown_name(
                "option", name, [*(function.__kwdefaults__ or ()), *Shared.__annotations__]
            )
        if target is None and function.__name__ != "graph":
            raise InputError("the target must be a column's name, a formula or a vector, not None")
        if isinstance(data, str) and "~" in data[1:] and is_frame(target):
            raise InputError("the data comes first, and then the formula")
        include, sigma2 = options.get("include"), options.get("sigma2")
        covariates = include if is_frame(include) else None
        request = Request(
            target,
            include=() if covariates is not None else check_names("include", include),
            exclude=check_names("exclude", options.get("exclude")),
            categorical=check_names("categorical", options.get("categorical")),
            weights=options.get("weights"),
            intercept=check_flag("intercept", options.get("intercept", True)),
            sheet=options.get("sheet"),
            covariates=covariates,
        )
        return cls(
            function.__name__,
            data,
            request,
            None if sigma2 is None else check_positive("sigma2", sigma2),
            check_optional_count("threads", options.get("threads"), least=1),
            check_flag("progress", options.get("progress", True)),
        )

    def expanded(self, expand: tuple[Any, ...], loss: str) -> Call:
        if loss != "squared" and self.request.weights is not None:
            raise InputError(f"weights can't be used with loss={loss!r}")
        return replace(self, request=replace(self.request, expand=expand, loss=loss))

    def run[Answer](
        self, search: Callable[[Design], Answer], *, scans_everything: bool = True
    ) -> Answer:
        """A search that reads every column finds any missing value itself, which saves a pass."""
        with progress_bar(self.progress) as display, working(self.threads, display):
            if (streamed := streamed_design(self.data, self.request)) is not None:
                return search(streamed)
            builder = Builder(self.data, self.request)
            for check in (not scans_everything, True):
                try:
                    return search(builder.design(check))
                except NotFiniteError:
                    continue
            raise InputError(
                "some values, or their products, are too large for floating point; "
                "rescale the columns"
            )

    def analysis(
        self,
        design: Design,
        settings: Mapping[str, Setting],
        *,
        pool: int | None = None,
        whole: Solution | None = None,
    ) -> Analysis:
        if pool is not None:
            pool = check_count("pool", pool, least=design.pool)
        return Analysis(
            design, self.method, settings, self.request.loss, self.sigma2, pool, self.threads, whole
        )


def fit_whole(design: Design) -> Solution:
    columns = range(design.layout.size)
    return Solution(design.factor(columns), columns)
