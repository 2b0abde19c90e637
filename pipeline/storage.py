"""Writing that cannot cost the old file."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec


@contextmanager
def _scratch(parent: Path) -> Iterator[Path]:
    # On Windows, tempfile retries without end where it may not write, and its files are for one user.
    folder = parent / f".kinesight-{secrets.token_hex(4)}"
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def try_writing(folder: Path) -> None:
    """Raises OSError unless something can be made in this folder."""
    with _scratch(folder):
        pass


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """A place for a file or folder that becomes `path`, or moves into that folder, if the block succeeds."""
    into = path.is_dir()
    with _scratch(path if into else path.parent) as folder:
        draft = folder / path.name
        yield draft
        for made in list(draft.iterdir()) if into else [draft]:
            made.replace(path / made.name if into else path)


def json_bytes(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value)) + b"\n"


def write_json(path: Path, value: object) -> None:
    """After a crash or a power cut, the file holds the old value or the new one."""
    with atomic_write(path) as draft, draft.open("wb") as file:
        file.write(json_bytes(value))
        file.flush()
        os.fsync(file.fileno())
