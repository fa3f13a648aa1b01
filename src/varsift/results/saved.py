"""The saved format: a record as JSON, with a format number and a checksum.

Reading builds only the classes that a record's annotations name, and expressions are interpreted,
so a file can't run code. A change to any of those classes' fields is a new format: raise FORMAT,
migrate the older JSON in `load_record`, and keep a file of the old format in the tests.
"""

import hashlib
import json
import math
import os
from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from types import UnionType
from typing import Any, TypeAliasType, get_args, get_origin, get_type_hints

import numpy as np

from varsift.arrays import Floats
from varsift.atomic import write_atomically
from varsift.errors import InputError
from varsift.results.record import Record

FORMAT = 1
KIND = "varsift model"


def save_record(record: Record, path: str | os.PathLike[str]) -> None:
    model = _encode(record)
    document = {"kind": KIND, "format": FORMAT, "sha256": _checksum(model), "model": model}
    write_atomically(path, json.dumps(document, indent=1, allow_nan=False) + "\n")


def load_record(path: str | os.PathLike[str]) -> Record:
    name = repr(os.fspath(path))
    try:
        document = json.loads(Path(path).expanduser().read_bytes())
    except OSError as error:
        raise InputError(f"can't read {name}: {error.strerror}") from None
    except ValueError, RecursionError:
        raise InputError(
            f"{name} is damaged, or is not a saved model: it is not valid JSON"
        ) from None
    if not isinstance(document, dict) or document.get("kind") != KIND:
        raise InputError(f"{name} is not a saved varsift model; those come from save or --save")
    version = document.get("format")
    if isinstance(version, int) and version > FORMAT:
        raise InputError(
            f"{name} has format {version}, from a newer varsift; this one reads up to {FORMAT}, "
            "so upgrade it"
        )
    try:
        if version != FORMAT or document["sha256"] != _checksum(document["model"]):
            raise ValueError("its contents don't match its checksum and format")
        record: Record = _decode(document["model"], Record)
        _check(record)
    except (KeyError, TypeError, ValueError, AttributeError, IndexError, RecursionError) as error:
        raise InputError(f"{name} is damaged: {error}") from None
    count = len(record.estimates.kept)  # JSON has no way to write the shape of an empty matrix
    root = record.estimates.root.reshape(count, count)
    return replace(record, estimates=replace(record.estimates, root=root))


def _checksum(model: Any) -> str:
    return hashlib.sha256(json.dumps(model, sort_keys=True).encode()).hexdigest()


def _check(record: Record) -> None:
    estimates, count = record.estimates, len(record.estimates.kept)
    width = sum(len(term.labels) for term in record.terms)
    sizes = (
        estimates.means.size,
        estimates.slopes.size,
        estimates.root.size,
        estimates.member_log_p.size,
    )
    if sizes != (count, count, count**2, len(record.terms)) or not set(estimates.kept) <= set(
        range(width)
    ):
        raise ValueError("its coefficients don't match its terms")
    for term in record.terms:
        term.inputs  # noqa: B018  (parsing an expression refuses anything but arithmetic)


def _encode(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return _encode(value.tolist())
    if is_dataclass(value):
        return {"type": type(value).__name__} | {
            f.name: _encode(getattr(value, f.name)) for f in fields(value)
        }
    if isinstance(value, Mapping):
        return {str(key): _encode(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_encode(item) for item in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _decode(value: Any, kind: Any) -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    if kind is Any:
        return value
    if kind == Floats:
        return np.array(value, dtype=float)
    if isinstance(kind, TypeAliasType):
        return _decode(value, kind.__value__)
    if origin is UnionType:
        name = value["type"] if isinstance(value, dict) else type(value).__name__
        return _decode(
            value, next((option for option in arguments if option.__name__ == name), arguments[0])
        )
    if origin is tuple and isinstance(value, list):
        return tuple(_decode(item, arguments[0]) for item in value)
    if origin in (dict, Mapping):
        return {key: _decode(item, arguments[1]) for key, item in value.items()}
    if isinstance(kind, type) and is_dataclass(kind):
        hints = get_type_hints(kind)
        return kind(
            **{field.name: _decode(value[field.name], hints[field.name]) for field in fields(kind)}
        )
    if kind is float and (type(value) in (int, float) or value in ("nan", "inf", "-inf")):
        return float(value)
    if type(value) is not kind:
        raise TypeError(
            f"{str(value)[:40]!r} stands where {getattr(kind, '__name__', kind)} belongs"
        )
    return value
