"""Tells which detections are parts of another road user: a lorry's cab or load, a driver, or a rider."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from models_onnx.vehicles import PERSON
from pipeline.traffic.findings import Floats, box_overlaps

TWO_WHEELERS = ("motorcycle", "bicycle")
_INSIDE = 0.85  # of a part's box, in that of the whole
_SEATED = 0.2  # of a rider's box, in that of the two-wheeler
_ABREAST = 0.5  # of the two-wheeler's width, between its middle and its rider's
_RUNNING = 5.0  # sizes a second: some 18 km/h for a person
_GAP, _ASIDE, _WIDER = 0.9, 0.3, 1.4  # between two halves of a vehicle, along its way and across, in widths
_MOVED = 0.15  # widths


def carried(xyxy: Floats, labels: Sequence[str], speeds: Sequence[float]) -> NDArray[np.bool_]:
    """Whether each is carried by another on this frame. Only a whole track can settle it."""
    person, two_wheeler = np.isin(labels, [PERSON]), np.isin(labels, TWO_WHEELERS)
    sides, middles = xyxy[:, 2:] - xyxy[:, :2], (xyxy[:, :2] + xyxy[:, 2:]) / 2
    areas = sides.prod(1).clip(1)
    inside = box_overlaps(xyxy, xyxy) / areas[:, None]
    # A two-wheeler is small enough to ride within a bus's box, and is never taken for a part of one.
    part = (inside > _INSIDE) & (areas[:, None] < areas) & ~person & (two_wheeler[:, None] == two_wheeler)
    abreast = np.abs(middles[:, None, 0] - middles[:, 0]) < _ABREAST * sides[:, 0]
    riding = (inside > _SEATED) & abreast & (middles[:, None, 1] < middles[:, 1]) & two_wheeler
    return part.any(1) | (person & (riding.any(1) | (np.array(speeds) > _RUNNING)))


def emerges(hidden: Floats, heading: Floats, first: Floats, now: Floats) -> bool:
    """Whether a track that began at the box `first` is the front of one that went out of sight at `hidden`.

    Behind a sign or a pole, a vehicle's front comes out while its rear is still going in.
    """
    length = float(np.hypot(*heading))
    ahead = heading / max(length, 1e-6)
    axes = np.array([ahead, [-ahead[1], ahead[0]]])
    boxes = np.array([hidden, first, now])
    along, across = axes @ ((boxes[:, :2] + boxes[:, 2:]) / 2).T
    lengths, widths = np.abs(axes) @ (boxes[:, 2:] - boxes[:, :2]).T
    return bool(
        min(length, along[2] - along[1]) > _MOVED * widths[0]
        and 0 < along[1] - along[0] < (lengths[0] + lengths[1]) / 2 + _GAP * widths[0]
        and abs(across[1] - across[0]) < _ASIDE * widths[0]
        and max(widths[:2]) < _WIDER * min(widths[:2])
    )
