"""The `varsift` command."""

import io
import os
import sys
import threading
from collections.abc import Sequence

from varsift.cli.parser import build_parser
from varsift.errors import InputError
from varsift.views.formats import printable
lazy from varsift.cli import verbs  # so that --help loads no libraries


def run(arguments: Sequence[str] | None = None) -> int:
    """The exit status: 0, 2 for bad input, 130 after Ctrl-C, and 1 for anything else."""
    try:
        parser = build_parser()
        options = vars(parser.parse_args(arguments))
        if (verb := options.pop("verb")) is None:
            parser.print_help()
            return 0
        return verbs.run(verb, options)
    except InputError as error:
        return _fail(str(error), 2)
    except KeyboardInterrupt:
        return _fail("interrupted", 130)
    except BrokenPipeError:  # the reader, such as head, has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except MemoryError:
        return _fail("out of memory", 1)
    except Exception as error:
        if os.environ.get("VARSIFT_TRACEBACK"):
            raise
        return _fail(
            f"unexpected {type(error).__name__}: {error} (set VARSIFT_TRACEBACK=1 for details)", 1
        )


def _fail(message: str, status: int) -> int:
    print(f"varsift: {printable(message)}", file=sys.stderr)
    return status


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    status = run()
    if (
        status == 130 and threading.active_count() > 1
    ):  # don't wait for a compiler that is still at work
        sys.stdout.flush()
        os._exit(status)
    sys.exit(status)
