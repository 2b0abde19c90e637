"""OpenNI2 sensors and `.oni` recordings."""

from pathlib import Path

from pipeline.sources.depth.messages import Request
from pipeline.sources.depth.process import DriverSource


class OpenNISource(DriverSource):
    """A recording (a Path), a sensor by its URI (a str), or the first sensor (nothing)."""

    def __init__(self, uri_or_path: Path | str | None = None) -> None:
        if isinstance(uri_or_path, Path) or (uri_or_path or "").lower().endswith(".oni"):
            path = Path(str(uri_or_path)).absolute()
            super().__init__(Request("openni", str(path), recording=True), path.name)
        else:
            super().__init__(Request("openni", uri_or_path or ""), "the OpenNI2 sensor")
