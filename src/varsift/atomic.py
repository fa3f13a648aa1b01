"""Writing a file whole or not at all."""

import os
import secrets
import shutil
from pathlib import Path

from varsift.errors import InputError


def write_atomically(path: str | os.PathLike[str], text: str) -> None:
    """If anything fails, what was at `path` is still there."""
    target = Path(path).expanduser()
    if target.exists() and not target.is_file() and not target.is_dir():  # a pipe or a device
        target.write_text(text, encoding="utf-8")
        return
    target = target.resolve()
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("x", encoding="utf-8", newline="") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        if target.is_file():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise InputError(f"can't write {os.fspath(path)!r}: {error.strerror}") from None
    finally:
        if draft.exists():
            draft.unlink()
