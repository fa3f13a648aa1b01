"""Running a verb. Results go to standard output, and notes to standard error."""

import csv
import io
import json
import math
import sys
from typing import Any

import varsift as vs
from varsift.atomic import write_atomically
from varsift.cli.arguments import check_outputs, library_options, open_data
from varsift.errors import InputError
from varsift.results.base import plain
from varsift.views.pages import reading_lines, sentences
from varsift.views.text import as_text, paragraph

FUNCTIONS = {"subsets": "best_subsets", "valid": "valid_subsets"}
CHECKS = {"cross_validate": ("folds", "repeats"), "stability": ("resamples",)}
INTERRUPTED = 130


def run(verb: str, options: dict[str, Any]) -> int:
    check_outputs(options)
    with open_data(options.pop("data"), options.pop("scheduler", None)) as data:
        return _predict(data, **options) if verb == "predict" else _analyse(verb, data, options)


def _take(options: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: options.pop(name) for name in names if name in options}


def _analyse(verb: str, data: Any, options: dict[str, Any]) -> int:
    outputs = _take(options, "json", "save", "report", "graphml")
    common = _take(options, "seed") | {"progress": options.get("progress", True)}
    wanted = {
        name: _take(options, *own) for name, own in CHECKS.items() if options.pop(name, False)
    }
    for name, own in CHECKS.items():
        for stray in _take(options, *own):
            raise InputError(f"--{stray} applies only with --{name.replace('_', '-')}")
    if "seed" in common and not wanted:
        raise InputError("--seed applies only with --cross-validate or --stability")

    result = getattr(vs, FUNCTIONS.get(verb, verb))(data, **library_options(options))
    interrupted = verb == "subsets" and result.interrupted
    is_json = outputs.get("json")
    if not is_json:
        print(as_text(result, with_reading=False), flush=True)
    print("\n" * (not is_json) + paragraph(reading_lines(result.reading)), file=sys.stderr)
    if "save" in outputs:
        (result.best() if verb == "subsets" else result).save(outputs["save"])
    if "graphml" in outputs:
        result.to_graphml(outputs["graphml"])

    checks = (
        {}
        if interrupted
        else {name: getattr(vs, name)(result, **own, **common) for name, own in wanted.items()}
    )
    if is_json:
        labels = {"cross_validate": "cross_validation", "stability": "stability"}
        print(
            json.dumps(
                result.to_dict()
                | {labels[name]: check.to_dict() for name, check in checks.items()},
                indent=2,
            )
        )
    else:
        for check in checks.values():
            print(f"\n{check}")
    if "report" in outputs:
        result.report(
            outputs["report"],
            validation=checks.get("cross_validate"),
            stability=checks.get("stability"),
        )
    return INTERRUPTED if interrupted else 0


def _predict(data: Any, model: str, output: str | None = None, **options: Any) -> int:
    is_json = options.pop("json", False)
    columns, notes = vs.load(model).predict_with_notes(data, **options)
    if notes:
        print(paragraph(sentences(notes)), file=sys.stderr)
    if is_json:
        text = json.dumps(plain(columns)) + "\n"
    else:
        buffer = io.StringIO()
        rows = zip(*(column.tolist() for column in columns.values()), strict=True)
        csv.writer(buffer, lineterminator="\n").writerows(
            [columns, *(["NA" if math.isnan(v) else v for v in row] for row in rows)]
        )
        text = buffer.getvalue()
    if output is None:
        sys.stdout.write(text)
    else:
        write_atomically(output, text)
    return 0
