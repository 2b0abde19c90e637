"""Keeps a fitted lens model sane in the parts of the picture that no board reached."""

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike

from calibration.geometry import Floats, rays
from calibration.model import Intrinsics

_RIM_SPREAD = 0.03  # how far a real lens strays from the one-term model, as a share of the radius
_RIM_POINTS = 4
_READINGS = 10  # the corners count as this many, since the boards' poses can take up most of a change
_MIN_SQUEEZE = 0.3  # a fisheye's corners lie beyond any pinhole model
_MIN_ERROR_PX = 0.05


def with_calm_rim(camera: Intrinsics, corners_xy: ArrayLike) -> Intrinsics:
    """Refit the radial terms to stay as they are under the corners seen, and to go on gently beyond them.

    Left alone, the polynomial that fits the middle of a picture can move its corners by half their radius.
    """
    k1, k2, p1, p2, k3 = camera.distortion
    seen_r2 = np.sum(rays(camera, corners_xy)[:, :2] ** 2, axis=1)
    seen_gain = 1 + _powers(seen_r2) @ (k1, k2, k3)
    # The one-term model, gain = 1 / √(1 - k r²), never folds back on itself, and has a closed inverse.
    # Only a barrel is carried on outward: a pincushion in the middle of a picture mostly levels off.
    k = min(0.0, float(np.sum(seen_r2**2 * (1 - seen_gain**-2)) / np.sum(seen_r2**3)))
    farthest_xy = np.maximum(camera.centre_xy, np.subtract(camera.size_wh, camera.centre_xy))
    distorted_r2 = float(np.sum((farthest_xy / camera.focal_xy) ** 2))
    edge_r2 = distorted_r2 / max(1 + k * distorted_r2, _MIN_SQUEEZE)
    if edge_r2 <= seen_r2.max():
        return camera
    rim_r2 = np.linspace(seen_r2.max(), edge_r2, _RIM_POINTS + 1)[1:]
    rim_gain = seen_gain[seen_r2.argmax()] * np.sqrt((1 - k * seen_r2.max()) / (1 - k * rim_r2))
    weights = np.concatenate(
        [
            camera.focal_xy[0]
            * np.sqrt(seen_r2 * _READINGS / len(seen_r2))
            / max(camera.error_px or 0.0, _MIN_ERROR_PX),
            np.full(_RIM_POINTS, 1 / _RIM_SPREAD),
        ]
    )
    terms, gains = (
        _powers(np.concatenate([seen_r2, rim_r2])),
        np.concatenate([seen_gain, rim_gain]),
    )
    k1, k2, k3 = np.linalg.lstsq(terms * weights[:, None], (gains - 1) * weights, rcond=None)[0].tolist()
    return replace(camera, distortion=(k1, k2, p1, p2, k3))


def _powers(r2: Floats) -> Floats:
    return r2[:, None] ** (1, 2, 3)
