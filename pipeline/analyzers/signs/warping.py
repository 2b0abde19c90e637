"""Compares the hands of two performances by dynamic time warping."""

import numpy as np

from pipeline.analyzers.signs.activity import unrest
from pipeline.analyzers.signs.movement import Floats
from pipeline.analyzers.signs.shapes import SHAPE_FEATURES, shapes
from pipeline.analyzers.signs.track import Hands, filled, length

STEPS = 16
# What a step holds for a hand, as (length, weight, the distance that stands in where one side is unknown).
_PARTS = (
    (2, 2.0, 0.12),  # its place on the body, in metres
    (2, 0.4, 0.6),  # its place within the movement, in the movement's size
    (2, 0.3, 0.6),  # its heading
    (SHAPE_FEATURES, 0.5, 0.9),
)
_QUIETER, _ONE_SIDED = 0.3, 1.0  # the weight of the quieter hand, and its cost where only one side has it
_SMALL_M = 0.04


def outline(hands: Hands) -> Floats:
    """[STEPS, 2, features], the busier hand first, with as much happening between each two steps."""
    counts = hands.raised.sum(axis=0)
    up = np.flatnonzero(hands.raised.any(axis=1))
    part = slice(up[0], up[-1] + 1)
    palms = filled(np.where(hands.raised[..., None], hands.palms_m, np.float32(np.nan))[part])
    shape, moving = filled(shapes(hands)[part]), unrest(hands)[part] > 1
    change = np.nan_to_num(length(np.diff(palms, axis=0)) / 0.1) + 0.5 * np.nan_to_num(
        length(np.diff(shape, axis=0))
    )
    present = counts >= 0.4 * counts.max()
    order = np.argsort(-(change.sum(axis=0) + 0.05 * counts) * present)
    progress = np.concatenate([[0], np.cumsum(change[:, order[0]] * (0.2 + moving[1:]) + 0.005)])
    frames = np.interp(np.linspace(0, progress[-1], STEPS), progress, np.arange(len(progress)))
    shares = np.maximum(1 - np.abs(frames[:, None] - np.arange(len(progress))), 0)
    palms, shape = (np.tensordot(shares, each, axes=1) for each in (palms, shape))
    offsets = palms - palms.mean(axis=0)
    size_m = np.sqrt((offsets**2).sum(axis=2).mean(axis=0))[:, None]
    steps = np.gradient(palms, axis=0)
    headings = steps / (length(steps)[..., None] + _SMALL_M / 8)
    places = palms if hands.bodied else palms * np.nan
    found = np.concatenate([places, offsets / (size_m + _SMALL_M / 2), headings, shape], axis=2)
    found[:, ~present] = np.nan
    return found[:, order].astype(np.float32)


def distances(one: Floats, others: Floats) -> Floats:
    """From an outline to each of many: the mean cost of a step along the cheapest alignment."""
    straight = _costs(one[:, 0], others[:, :, 0])
    has, have = np.isfinite(one[0, 1, 2]), np.isfinite(others[:, 0, 1, 2])[:, None, None]
    if not has:
        return _aligned(np.where(have, straight + _QUIETER * (_ONE_SIDED - straight), straight))
    second = np.where(have, _costs(one[:, 1], others[:, :, 1]), _ONE_SIDED)
    found = _aligned(straight + _QUIETER * (second - straight))
    crossed = (_costs(one[:, 0], others[:, :, 1]) + _costs(one[:, 1], others[:, :, 0])) / 2
    return np.where(have[:, 0, 0], np.minimum(found, _aligned(crossed)), found)


def _costs(one: Floats, others: Floats) -> Floats:
    """[others, steps of the one, steps of the other], for one hand."""
    total, at = np.zeros((len(others), STEPS, STEPS), np.float32), 0
    for size, weight, unknown in _PARTS:
        a, b = one[:, at : at + size], others[:, :, at : at + size]
        squares = (a * a).sum(axis=1)[:, None] + (b * b).sum(axis=2)[:, None] - 2 * a @ b.swapaxes(1, 2)
        total += weight * np.nan_to_num(np.sqrt(np.maximum(squares, 0)), nan=unknown)
        at += size
    return total


def _aligned(costs: Floats) -> Floats:
    """Each step of one meets a step of the other, which may wait or skip one. It is done both ways round."""
    costs = np.concatenate([costs, costs.swapaxes(1, 2)])
    total = np.full((len(costs), STEPS + 2), np.inf, np.float32)
    total[:, 2:4] = 0
    for step in costs.swapaxes(0, 1):
        total[:, 2:] = step + np.minimum(np.minimum(total[:, 2:], total[:, 1:-1]), total[:, :-2])
    return total[:, -3:].min(axis=1).reshape(2, len(costs) // 2).mean(axis=0) / STEPS
