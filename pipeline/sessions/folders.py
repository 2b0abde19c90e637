"""Where new sessions and exports go."""

from datetime import datetime
from pathlib import Path

import platformdirs

from pipeline.sessions.format import SessionError
from pipeline.storage import try_writing


def default_home() -> Path:
    return platformdirs.user_videos_path() / "Kinesight"


def dated_folder(home: Path) -> Path:
    """A name for a new session in that folder."""
    name = datetime.now().strftime("%Y-%m-%d_%H-%M-%S")
    folder, attempt = home / name, 1
    while folder.exists():
        attempt += 1
        folder = home / f"{name}_{attempt}"
    return folder


def nearest_existing(path: Path) -> Path:
    """The path or its nearest parent; the path itself on a Windows drive that is not plugged in."""
    return next((place for place in (path, *path.absolute().parents) if place.exists()), path)


def check_new_folder(folder: Path) -> None:
    """Raises unless the folder is missing or empty, and can be written."""
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.glob("[!.]*"))):
            raise SessionError(f"{folder} already exists, and is never overwritten. Name a new folder.")
        try_writing(nearest_existing(folder))
    except OSError as error:
        raise SessionError(f"cannot write to {folder}: {error.strerror}.") from error
