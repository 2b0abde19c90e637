"""A study as a source, so that the window can open one: its camera's picture, as a single frame."""

from pathlib import Path

from pipeline.frame import Frame
from pipeline.options import Option, Scope
from pipeline.sources.base import Source, SourceError, SourceInfo
from pipeline.traffic.pictures import rgb_of
from pipeline.traffic.study import Study

STUDY_CAMERA: Option[str | None] = Option("study camera", None, "", scope=Scope.SOURCE)  # its key


class StudySource(Source):
    def __init__(self, path: Path, camera: str | None) -> None:
        self._path, self._camera = path, camera

    def open(self) -> None:
        with Study(self._path) as study:
            camera = next((c for c in study.cameras() if self._camera in (None, c.key)), None)
            if camera is None:
                raise SourceError(f"{self._path.name} has no footage in it yet.")
            self._frame = Frame(0, 0.0, rgb_of(study.picture(camera.key), camera.size_wh))
        self._unread, path = True, self._path.resolve()
        self.info = SourceInfo(
            path.name, camera.key, camera.size_wh, 1, duration_s=1, frame_count=1, path=path
        )

    def read(self) -> Frame | None:
        unread, self._unread = self._unread, False
        return self._frame if unread else None

    def seek(self, time_s: float) -> None:
        self._unread = True

    def close(self) -> None:
        pass
