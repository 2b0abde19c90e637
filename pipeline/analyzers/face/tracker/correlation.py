"""A correlation filter as small as the face, trained against everything else in a much larger window.

The normal equations of all past frames are kept exactly, one channel-by-channel matrix for each frequency.
A few warm-started conjugate-gradient steps a frame keep the filter at their solution. The transforms are
matrix products, which beat an FFT at this size because they skip the zeros around the filter.
"""

import math

import numpy as np

from pipeline.analyzers.face.tracker.kernel import kernel
from pipeline.analyzers.face.tracker.pose import Floats


class _Fourier:
    """The real 2-D transform with period `cells`, of square maps sampled at `positions`."""

    def __init__(self, cells: int, positions: np.ndarray) -> None:
        def waves(frequencies: np.ndarray) -> Floats:
            phase = 2 * np.pi / cells * np.outer(frequencies, positions)
            return np.vstack([np.cos(phase), -np.sin(phase)]).astype(np.float32)

        highest = (cells - 1) // 2
        half = np.arange(highest + 1)
        self._down = waves(np.arange(-highest, highest + 1))
        self._across = np.ascontiguousarray(waves(half).T)
        self._down_back = np.ascontiguousarray(self._down.T)
        self._across_back = waves(half) * np.tile(np.where(half, 2, 1) / cells**2, 2)[:, None].astype(
            np.float32
        )
        self.constant = highest * len(half)
        self.frequencies = (
            math.ceil((2 * highest + 1) * len(half) / 32) * 32
        )  # Whole vectors, with no remainder.

    def forward(self, maps: Floats) -> Floats:
        """(channels, rows, columns) to (channels, real and imaginary, frequencies)."""
        out = np.zeros((len(maps), 2, self.frequencies), np.float32)
        _fold(self._down @ (maps @ self._across), out)
        return out

    def backward(self, spectra: Floats) -> Floats:
        blocks = np.empty((len(spectra), len(self._down), len(self._across_back)), np.float32)
        _unfold(spectra, blocks)
        return self._down_back @ blocks @ self._across_back


class CorrelationFilter:
    """Scores every position of a (channels, cells, cells) feature map. Positions count from its centre."""

    def __init__(self, channels: int, cells: int, penalty: Floats, peak_width: float) -> None:
        """`penalty` is the ridge weight of each filter tap; `peak_width` is the wanted peak's sigma."""
        self._centres = np.arange(cells) - (cells - 1) / 2
        self.positions = np.arange(1 - cells, cells) / 2  # Responses come at every half cell.
        self._window = _Fourier(cells, self._centres)
        self._taps = _Fourier(cells, np.arange(len(penalty)) - (len(penalty) - 1) / 2)
        self._fine = _Fourier(cells, self.positions)
        self._penalty = penalty
        self._peak_width = peak_width
        frequencies = self._window.frequencies
        self._covariance = np.zeros((channels * (channels + 1) // 2, 2, frequencies), np.float32)
        self._wanted = np.zeros((channels, 2, frequencies), np.float32)
        self._weights = np.zeros((channels, *penalty.shape), np.float32)
        self._spectrum = np.zeros_like(self._wanted)

    def transform(self, features: Floats) -> Floats:
        spectra = self._window.forward(features)
        spectra[:, 0, self._window.constant] = 0  # Each channel's mean.
        return spectra

    def respond(self, spectra: Floats) -> Floats:
        """Near 1 on the face as it was learned, near 0 elsewhere; indexed by `positions`."""
        product = np.zeros((1, *spectra.shape[1:]), np.float32)
        _convolve(self._spectrum, spectra, product[0])
        return self._fine.backward(product)[0]

    def learn(self, spectra: Floats, xy: tuple[float, float], rate: float, steps: int) -> None:
        """Blend in, with weight `rate`, a map that has the face at `xy`."""
        across, down = (np.exp(-0.5 * ((self._centres - at) / self._peak_width) ** 2) for at in xy)
        peak = self._window.forward(np.outer(down, across).astype(np.float32)[None])[0]
        _blend(spectra, peak, rate, self._covariance, self._wanted)
        self._solve(steps)

    def _solve(self, steps: int) -> None:
        residual = self._taps.backward(self._wanted - self._times_covariance(self._spectrum))
        residual -= self._penalty * self._weights
        damping = 1 / (self._penalty + self._penalty.min() * 4)
        direction, last_size = np.zeros_like(residual), 1.0
        for _ in range(steps):
            damped = residual * damping
            size = float(np.vdot(residual, damped))
            if size < 1e-12:
                break
            direction = damped + size / last_size * direction
            change = self._taps.backward(self._times_covariance(self._taps.forward(direction)))
            change += self._penalty * direction
            step = size / float(np.vdot(direction, change))
            self._weights += step * direction
            residual -= step * change
            last_size = size
        self._spectrum = self._taps.forward(self._weights)

    def _times_covariance(self, spectra: Floats) -> Floats:
        out = np.zeros_like(spectra)
        _multiply(self._covariance, spectra, out)
        return out


@kernel("void(f4[:, :, ::1], f4[:, :, ::1])")
def _fold(blocks: Floats, out: Floats) -> None:
    """Join the four cosine and sine products of a 2-D transform into real and imaginary parts."""
    rows, columns = blocks.shape[1] // 2, blocks.shape[2] // 2
    for channel in range(len(blocks)):
        for row in range(rows):
            cos, sin = blocks[channel, row], blocks[channel, rows + row]
            for column in range(columns):
                at, shifted = np.uint32(row * columns + column), np.uint32(columns + column)
                out[channel, 0, at] = cos[column] - sin[shifted]
                out[channel, 1, at] = cos[shifted] + sin[column]


@kernel("void(f4[:, :, ::1], f4[:, :, ::1])")
def _unfold(spectra: Floats, blocks: Floats) -> None:
    """The transpose of `_fold`."""
    rows, columns = blocks.shape[1] // 2, blocks.shape[2] // 2
    for channel in range(len(blocks)):
        for row in range(rows):
            cos, sin = blocks[channel, row], blocks[channel, rows + row]
            for column in range(columns):
                at, shifted = np.uint32(row * columns + column), np.uint32(columns + column)
                real, imaginary = spectra[channel, 0, at], spectra[channel, 1, at]
                cos[column], sin[shifted] = real, -real
                cos[shifted], sin[column] = imaginary, imaginary


@kernel("void(f4[:, :, ::1], f4[:, :, ::1], f4[:, ::1])")
def _convolve(first: Floats, second: Floats, out: Floats) -> None:
    for c in range(len(first)):
        for f in range(first.shape[2]):
            out[0, f] += first[c, 0, f] * second[c, 0, f] - first[c, 1, f] * second[c, 1, f]
            out[1, f] += first[c, 0, f] * second[c, 1, f] + first[c, 1, f] * second[c, 0, f]


@kernel("void(f4[:, :, ::1], f4[:, ::1], f4, f4[:, :, ::1], f4[:, :, ::1])")
def _blend(spectra: Floats, peak: Floats, rate: float, covariance: Floats, wanted: Floats) -> None:
    """Running means of conj(channel) times each later channel, and of conj(channel) times the peak."""
    keep = np.float32(1 - rate)
    tiny = np.float32(1e-20)  # Stops an empty channel from decaying into slow subnormal numbers.
    pair = 0
    for c in range(len(spectra)):
        for d in range(c, len(spectra) + 1):
            other, mean = (spectra[d], covariance[pair]) if d < len(spectra) else (peak, wanted[c])
            pair += d < len(spectra)
            for f in range(spectra.shape[2]):
                real, imaginary = rate * spectra[c, 0, f], rate * spectra[c, 1, f]
                other_real, other_imaginary = other[0, f], other[1, f]
                mean[0, f] = keep * mean[0, f] + (real * other_real + imaginary * other_imaginary + tiny)
                mean[1, f] = keep * mean[1, f] + (real * other_imaginary - imaginary * other_real + tiny)


@kernel("void(f4[:, :, ::1], f4[:, :, ::1], f4[:, :, ::1])")
def _multiply(covariance: Floats, spectra: Floats, out: Floats) -> None:
    """Each frequency's Hermitian matrix, of which the upper half is stored, times its vector."""
    pair = 0
    for c in range(len(spectra)):
        own_real, own_imaginary, sum_real, sum_imaginary = spectra[c, 0], spectra[c, 1], out[c, 0], out[c, 1]
        power = covariance[pair, 0]
        for f in range(len(power)):
            sum_real[f] += power[f] * own_real[f]
            sum_imaginary[f] += power[f] * own_imaginary[f]
        pair += 1
        for d in range(c + 1, len(spectra)):
            real, imaginary = covariance[pair, 0], covariance[pair, 1]
            other_real, other_imaginary, far_real, far_imaginary = (
                spectra[d, 0],
                spectra[d, 1],
                out[d, 0],
                out[d, 1],
            )
            pair += 1
            for f in range(len(real)):
                a, b = other_real[f], other_imaginary[f]
                r, i = real[f], imaginary[f]
                sum_real[f] += r * a - i * b
                sum_imaginary[f] += r * b + i * a
            for f in range(len(real)):
                a, b = own_real[f], own_imaginary[f]
                r, i = real[f], imaginary[f]
                far_real[f] += r * a + i * b
                far_imaginary[f] += r * b - i * a
