"""The sign models: a MobileNetV2 that all vocabularies share, and a vocabulary's own recurrent networks."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from models_onnx.runtime import WEIGHTS, Model

BACKBONE = WEIGHTS / "signs-backbone.onnx"
_CPU_BATCH = 4  # Larger batches fall out of the cache, and run slower.


class Backbone:
    def __init__(self, weights: bytes | None = None, device: str = "auto", threads: int = 1) -> None:
        self.model = Model(weights or BACKBONE, device, threads)
        self._batch = _CPU_BATCH * threads if self.model.provider == "CPU" else 64

    def __call__(
        self, images_rgb: NDArray[np.uint8], attention: NDArray[np.float32]
    ) -> tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.float32]]:
        """For each keyframe: a coarse grid, the mean feature under the attention, and [places, features]."""
        parts = [
            self.model.run(
                images_rgb=images_rgb[at : at + self._batch], attention=attention[at : at + self._batch]
            )
            for at in range(0, len(images_rgb), self._batch)
        ]
        grid, moving, features = (np.concatenate(each) for each in zip(*parts, strict=True))
        return grid, moving, features


class SequenceNetwork:
    """The keyframe GRU or the attention fusion. It is so small that a GPU would only slow it."""

    def __init__(self, weights: bytes) -> None:
        self._model = Model(weights, "cpu")

    def __call__(self, steps: Mapping[str, NDArray[np.float32]]) -> NDArray[np.float32]:
        """The probability of each class, from [keyframes, features] for each stream."""
        return self._model.run(**{stream: each[None] for stream, each in steps.items()})[0][0]


class PathNetwork:
    """The GRU that follows the hands' paths."""

    def __init__(self, weights: bytes) -> None:
        self._model = Model(weights, "cpu")

    def __call__(self, paths: NDArray[np.float32]) -> NDArray[np.float32]:
        """From [frames, features], each frame's probability of each class, and last of none."""
        return self._model.run(paths=paths[None])[0][0]
