"""The paper's score."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from training.gesturer.compositor import BYSTANDER_LEVEL, Sample

#: From a window of shrunk depth to the gesturer's map.
Predictor = Callable[[NDArray[np.uint16]], NDArray[np.float32]]


def is_right(heat: NDArray[np.float32], sample: Sample) -> bool:
    """With a gesturer, the brightest cell is where the target is above 0.3; without, no cell is above 0.3."""
    if sample.gesture is None:
        return bool(heat.max() <= BYSTANDER_LEVEL)
    return bool(sample.paper_target.flat[heat.argmax()] > BYSTANDER_LEVEL + 1e-6)


def score(predict: Predictor, samples: Sequence[Sample]) -> dict[str, float]:
    """The share that is right: overall, empty, bystanders, gesturer, and by the gesture's name.

    `strict` is the overall score when a gesturer's brightest cell must also be above 0.3.
    """
    groups: dict[str, list[bool]] = {}
    for sample in samples:
        heat = predict(sample.depth_mm)
        right = is_right(heat, sample)
        kinds = (
            ("gesturer", sample.gesture)
            if sample.gesture
            else ("bystanders" if sample.bystanders else "empty",)
        )
        for name in ("overall", *kinds):
            groups.setdefault(name, []).append(right)
        groups.setdefault("strict", []).append(right and (not sample.gesture or heat.max() > BYSTANDER_LEVEL))
    return {name: float(np.mean(rights)) for name, rights in groups.items()}
