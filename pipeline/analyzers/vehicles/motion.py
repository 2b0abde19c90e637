"""How a vehicle's box moves: at a steady speed through space, seen in perspective.

A box's size says how far off it is. So its place is x and y from the picture's middle, and the focal length,
each divided by its size. In those terms a vehicle on a straight road keeps one velocity, in its own sizes a
second, however its box leaps and swells from one frame to the next.
"""

from collections import deque
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pipeline.traffic.findings import Floats


@dataclass(frozen=True, slots=True)
class Motion:
    """Lengths are in sizes of the vehicle, of about 2 m for a car."""

    place_noise: float = 0.06  # of a box's middle
    size_noise: float = 0.07
    place_drift: float = 0.12  # in a second, as a vehicle turns or is partly hidden
    size_drift: float = 0.12
    acceleration: float = 1.2  # a second, each second
    first_speed: tuple[float, float, float] = (4.0, 3.0, 10.0)  # across, down and away, with no flow known
    flow_reach: float = 0.12  # of the picture's long side
    flow_scatter: float = 1.5  # a second, about the usual velocity
    flow_doubt: float = 0.5  # the weight of `first_speed`, in vehicles seen at the very place
    flow_samples: int = 400


MOTION = Motion()
_EYE = np.eye(3)


class View:
    """A picture, taken to be seen through an ordinary lens. The true focal length hardly matters."""

    def __init__(self, size_wh: tuple[int, int]) -> None:
        self.size = np.array(size_wh, float)
        self.middle, self.focal = self.size / 2, float(max(size_wh))

    def places(self, xyxy: Floats) -> Floats:
        sizes = np.sqrt((xyxy[..., 2:] - xyxy[..., :2]).clip(1).prod(-1, keepdims=True))
        middles = (xyxy[..., :2] + xyxy[..., 2:]) / 2 - self.middle
        return np.concatenate([middles, np.full_like(sizes, self.focal)], -1) / sizes

    def boxes(self, places: Floats, aspects: Floats) -> Floats:
        """One that has passed the camera is very large, and far outside the picture."""
        sizes = self.focal / places[:, 2:].clip(0.05)
        middles, halves = self.middle + places[:, :2] * sizes, sizes / 2 * aspects[:, None] ** (0.5, -0.5)
        return np.hstack([middles - halves, middles + halves])

    def shows(self, xyxy: Floats) -> NDArray[np.bool_]:
        """Whether the middle of each box is in the picture."""
        middles = (xyxy[:, :2] + xyxy[:, 2:]) / 2
        return np.all((middles >= 0) & (middles <= self.size), axis=1)


def noise(places: Floats, across: float = MOTION.place_noise, along: float = MOTION.size_noise) -> Floats:
    """The covariance of each place. A wrong size moves it along the line of sight."""
    return across**2 * _EYE + along**2 * places[:, :, None] * places[:, None, :]


def predict(states: Floats, covariances: Floats, elapsed_s: Floats) -> tuple[Floats, Floats]:
    """A Kalman filter's step, for rows of place and velocity."""
    dt = elapsed_s[:, None, None]
    step, added = np.tile(np.eye(6), (len(states), 1, 1)), np.empty_like(covariances)
    step[:, :3, 3:] = dt * _EYE
    push = MOTION.acceleration**2 * _EYE
    added[:, :3, :3] = push * dt**3 / 3 + dt * noise(states[:, :3], MOTION.place_drift, MOTION.size_drift)
    added[:, :3, 3:] = added[:, 3:, :3] = push * dt**2 / 2
    added[:, 3:, 3:] = push * dt
    return (step @ states[:, :, None])[..., 0], step @ covariances @ step.mT + added


def correct(states: Floats, covariances: Floats, places: Floats, noises: Floats) -> tuple[Floats, Floats]:
    gains = covariances[:, :, :3] @ np.linalg.inv(covariances[:, :3, :3] + noises)
    states = states + (gains @ (places - states[:, :3])[:, :, None])[..., 0]
    return states, covariances - gains @ covariances[:, :3]


class Flow:
    """The scene's usual flow: the velocities that vehicles have lately had in each part of the picture."""

    def __init__(self) -> None:
        self._samples: deque[Floats] = deque(
            maxlen=MOTION.flow_samples
        )  # a direction of view, and a velocity

    def learn(self, state: Floats) -> None:
        self._samples.append(np.concatenate([state[:2] / max(state[2], 0.05), state[3:]]))

    def expect(self, places: Floats) -> tuple[Floats, Floats]:
        """The mean and the covariance of the velocity of a vehicle that is first seen at each place."""
        samples = np.array(self._samples).reshape(-1, 5)
        apart = np.linalg.norm(places[:, None, :2] / places[:, None, 2:] - samples[:, :2], axis=2)
        weights = 1 / (1 + (apart / MOTION.flow_reach) ** 2) ** 2
        totals = weights.sum(1, keepdims=True) + MOTION.flow_doubt
        velocities = samples[:, 2:]
        means = weights @ velocities / totals
        squares = np.einsum("ps,si,sj->pij", weights, velocities, velocities)
        squares += MOTION.flow_doubt * np.diag(MOTION.first_speed) ** 2
        spread = squares / totals[:, :, None] - means[:, :, None] * means[:, None, :]
        return means, spread + MOTION.flow_scatter**2 * _EYE
