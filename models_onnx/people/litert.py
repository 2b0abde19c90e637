"""One way to load and run a MediaPipe network with LiteRT."""

import hashlib
import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from models_onnx.errors import ModelError
from models_onnx.people.crop import Crop

FOLDER = Path(__file__).parents[1] / "weights" / "mediapipe"
_STDERR = 2
_loading = threading.Lock()
_greeted = threading.Event()


class Network:
    """It takes a square RGB picture, scaled from `black` to 1. It runs on the caller's thread alone."""

    def __init__(self, name: str, black: float = 0.0) -> None:
        from ai_edge_litert.interpreter import Interpreter

        path = FOLDER / f"{name}.tflite"
        try:
            content = path.read_bytes()  # LiteRT cannot open every path on Windows
            with _without_greeting():
                self._interpreter = Interpreter(model_content=content, num_threads=1)
                self._interpreter.allocate_tensors()
        except (OSError, ValueError, RuntimeError) as error:
            raise ModelError(
                f"MediaPipe's network {path.name} does not load: {error}\n"
                "It is fetched when Kinesight is built, so install Kinesight again. "
                "In a checkout, `python hatch_build.py` fetches it."
            ) from error
        (given,) = self._interpreter.get_input_details()
        self.size_px = int(given["shape"][1])
        self.version = hashlib.sha256(content).hexdigest()[:12]
        self._input = self._interpreter.tensor(given["index"])
        self._outputs = [output["index"] for output in self._interpreter.get_output_details()]
        self._black = np.float32(black)

    def run(self, picture_rgb: NDArray[np.uint8], crop: Crop, replicate: bool) -> list[NDArray[np.float32]]:
        """All the outputs for a crop, in order and without the batch axis. The GIL is released meanwhile."""
        self._fill(crop.cut(picture_rgb, self.size_px, replicate))
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index)[0] for index in self._outputs]

    def _fill(self, pixels: NDArray[np.uint8]) -> None:
        # LiteRT refuses to run while a view of its input is alive, so the view ends with this call.
        tensor = self._input()[0]
        np.multiply(pixels, (1 - self._black) / np.float32(255), out=tensor)
        if self._black:
            tensor += self._black


def sigmoid(logits: NDArray[np.float32]) -> NDArray[np.float32]:
    shares: NDArray[np.float32] = 0.5 + 0.5 * np.tanh(0.5 * logits)
    return shares


@contextmanager
def _without_greeting() -> Iterator[None]:
    """LiteRT's first network writes an INFO line to stderr, with no switch. Any other line is passed on."""
    with _loading:
        try:
            kept = None if _greeted.is_set() else os.dup(_STDERR)
        except OSError:  # a program started without a console
            kept = None
        if kept is None:
            yield
            return
        with tempfile.TemporaryFile() as caught:
            os.dup2(caught.fileno(), _STDERR)
            try:
                yield
                _greeted.set()
            finally:
                os.dup2(kept, _STDERR)
                os.close(kept)
                caught.seek(0)
                if others := b"".join(line for line in caught if not line.startswith(b"INFO: ")):
                    os.write(_STDERR, others)
