"""Print each suite's tables as Markdown. The exit status is 1 if any answers disagree."""

import argparse
import os
import platform
import sys
from importlib import import_module

from benchmarks import tables

SUITES = ["subsets", "forward", "family", "power", "small", "interfaces", "large", "diabetes"]


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"of {', '.join(SUITES)}")
    names = parser.parse_args().suites or SUITES
    for name in set(names) - set(SUITES):
        parser.error(f"no suite named {name!r}")
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for name in names:
        import_module(f"benchmarks.{name}").run()
    sys.exit(1 if tables.disagreements else 0)


if __name__ == "__main__":
    main()
