"""The one OpenCV back end that lists and opens webcams on each system."""

import sys
from dataclasses import dataclass

import cv2

_UNCOMPRESSED_PIXELS_PER_S = 640 * 480 * 30  # USB 2 carries more only as Motion JPEG


@dataclass(frozen=True, slots=True)
class Backend:
    name: str
    api: int
    format_last: bool = False  # it forgets the pixel format at each change of size or rate

    def problem(self) -> str | None:
        """Why no webcam can open, whatever is plugged in."""
        if cv2.videoio_registry.hasBackend(self.api):
            return None
        return f"this OpenCV was built without {self.name}, so no webcam opens. Install Kinesight again."

    def settings(self, size_wh: tuple[int, int] | None, fps: float) -> list[tuple[int, float]]:
        """Capture properties, in an order that holds. V4L2 keeps a rate that a format has lowered."""
        mode: list[tuple[int, float]] = [(cv2.CAP_PROP_FPS, fps)]
        if size_wh is not None:
            mode = [(cv2.CAP_PROP_FRAME_WIDTH, size_wh[0]), (cv2.CAP_PROP_FRAME_HEIGHT, size_wh[1]), *mode]
        width, height = size_wh or (640, 480)
        if width * height * fps <= _UNCOMPRESSED_PIXELS_PER_S:
            return mode
        jpeg = (cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        return [*mode, jpeg] if self.format_last else [jpeg, *mode]


BACKENDS = {
    # The headless wheel has no Media Foundation.
    "win32": Backend("DirectShow", cv2.CAP_DSHOW, format_last=True),
    "darwin": Backend("AVFoundation", cv2.CAP_AVFOUNDATION),
    "linux": Backend("V4L2", cv2.CAP_V4L2),
}
BACKEND = BACKENDS.get(sys.platform, BACKENDS["linux"])
