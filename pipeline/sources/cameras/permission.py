"""macOS's permission to use the camera. OpenCV asks for it too, but fails without waiting for the answer."""

import threading

from pipeline.sources.base import SourceError

_NOT_DETERMINED, _AUTHORIZED = 0, 3  # of AVAuthorizationStatus
_ANSWER_S = 120.0


def ask_for_camera() -> None:
    """Returns once the user has allowed it. Any thread may ask."""
    from AVFoundation import AVCaptureDevice, AVMediaTypeVideo

    if AVCaptureDevice.authorizationStatusForMediaType_(AVMediaTypeVideo) == _NOT_DETERMINED:
        answered = threading.Event()
        AVCaptureDevice.requestAccessForMediaType_completionHandler_(
            AVMediaTypeVideo, lambda _: answered.set()
        )
        if not answered.wait(_ANSWER_S):
            raise SourceError(
                "macOS is asking whether the terminal may use the camera. Allow it, and try again."
            )
    if AVCaptureDevice.authorizationStatusForMediaType_(AVMediaTypeVideo) != _AUTHORIZED:
        raise SourceError(
            "the terminal that started Kinesight needs permission to use the camera.\n"
            "Switch it on in System Settings > Privacy & Security > Camera, and start the terminal again."
        )
