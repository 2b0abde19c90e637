"""What the gesturer's overlay and panel show beyond its event."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, slots=True, eq=False)
class GesturerDetail:
    heat: NDArray[np.float32] | None = None  # From depth: 24×32, from 0 to 1, over the whole frame.
    outline: NDArray[np.float32] | None = None  # In pixels of the frame.
    trouble: str | None = None  # Why this frame's depth is of no use.
