"""Where lines and calibrations are remembered for a source, and how a file is known by its content."""

import hashlib
import os
from pathlib import Path

import platformdirs

_KINDS = {"calibrations": "calibration", "lines": "counting lines"}
_SAMPLES, _SAMPLE_BYTES = 16, 65536


def content_key(file: Path) -> str:
    """The same for a copy under any name, and different for another recording under the same name.

    It hashes the size, and 1 MiB taken evenly from the first byte to the last, so a day's video costs no
    more than a photo.
    """
    with file.open("rb") as stream:
        size = stream.seek(0, os.SEEK_END)
        digest = hashlib.sha256(b"%d:" % size)
        for sample in range(_SAMPLES):
            stream.seek(max(0, size - _SAMPLE_BYTES) * sample // (_SAMPLES - 1))
            digest.update(stream.read(_SAMPLE_BYTES))
    return digest.hexdigest()


def remembered_file(kind: str, source_key: str) -> Path:
    """Where a source's "calibrations" or "lines" are kept."""
    name = hashlib.sha256(os.fsencode(source_key)).hexdigest()[:24]  # a key may be any text
    return platformdirs.user_data_path("kinesight", appauthor=False) / kind / f"{name}.json"


def migrate(path: Path, key: str) -> list[str]:
    """Hands what version 0.1 remembered under a path over to the content there. Returns warnings.

    Content that was written later may be another view, so it inherits nothing, and the file is set aside.
    """
    warnings = []
    for kind, title in _KINDS.items():
        old, new = remembered_file(kind, str(path)), remembered_file(kind, key)
        if not old.exists():
            continue
        if _written_at(path) > old.stat().st_mtime:
            cause = "it was written later, so it may be another view"
        elif new.exists():
            cause = "a copy of it has its own"
        else:
            old.replace(new)
            continue
        aside = old.replace(old.with_suffix(".by-name"))
        warnings.append(
            f"{path.name} does not get the {title} remembered under its name: {cause}. See {aside}."
        )
    return warnings


def _written_at(path: Path) -> float:
    """For a folder, when its oldest file was written."""
    files = [p for p in path.iterdir() if p.is_file() and p.name[0] != "."] if path.is_dir() else [path]
    return min(file.stat().st_mtime for file in files)
