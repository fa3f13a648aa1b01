"""A progress bar on standard error, which appears only once a call has taken a second."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

lazy from rich.console import Console
lazy from rich.progress import (
    BarColumn,
    Progress,
    TaskProgressColumn,
    TextColumn,
    TimeElapsedColumn,
)

from varsift.threads import Display

PATIENCE = 1.0


class _Bar:
    def __init__(self) -> None:
        self.started = time.monotonic()
        self.progress: Any = None

    def show(self, label: str, fraction: float | None) -> None:
        if self.progress is None:
            if time.monotonic() - self.started < PATIENCE:
                return
            columns = (
                TextColumn("{task.description}"),
                BarColumn(),
                TaskProgressColumn(),
                TimeElapsedColumn(),
            )
            self.progress = Progress(*columns, console=Console(stderr=True), transient=True)
            self.progress.add_task(label)
            self.progress.start()
        task = self.progress.tasks[0]
        if fraction is not None or label != task.description:
            task.total, task.finished_time = None if fraction is None else 1.0, None
            self.progress.update(task.id, description=label, completed=min(fraction or 0.0, 0.999))


@contextmanager
def progress_bar(wanted: bool) -> Iterator[Display | None]:
    is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if not (wanted and is_watched):
        yield None
        return
    bar = _Bar()
    try:
        yield bar.show
    finally:
        if bar.progress is not None:
            bar.progress.stop()
