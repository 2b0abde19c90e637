"""Learns signs from a few takes of each, without a gradient."""

import unicodedata
from collections import Counter
from collections.abc import Sequence

import cv2
import numpy as np

from pipeline.analyzers.signs.clip import Clip, Stream
from pipeline.analyzers.signs.features import Describer
from pipeline.analyzers.signs.keyframes import View
from pipeline.analyzers.signs.matcher import MAX_ROWS, NO_SIGN, Fit
from pipeline.analyzers.signs.negatives import synthetic_negative
from pipeline.analyzers.signs.vocabulary import Confusion, Take, Vocabulary
from pipeline.errors import KinesightError
from pipeline.text import natural_key

VIEWS = 8
MAX_TAKES = 2000
MAX_LABEL_LENGTH = 200
CLOSE_MATCH = 0.1  # Two matches that differ by less could swap in another performance.


def clean_label(text: str) -> str:
    """One spelling for a name, however a keyboard or a file system composed it."""
    label = unicodedata.normalize("NFC", " ".join(text.encode(errors="replace").decode().split()))
    if not 0 < len(label) <= MAX_LABEL_LENGTH:
        raise KinesightError(f"A sign's name must have 1 to {MAX_LABEL_LENGTH} characters.")
    return label


def check_take_count(count: int) -> None:
    if count > MAX_TAKES:
        raise KinesightError(
            f"Teaching takes {MAX_TAKES:,} clips at most, not {count:,}. Use `kinesight train signs`."
        )


def make_take(describer: Describer, clip: Clip, label: str, seed: int) -> Take:
    rng = np.random.default_rng(seed)
    seen = list(describer.views(clip, [View(), *(View.random(rng) for _ in range(VIEWS - 1))]))
    negative = describer.describe(synthetic_negative(clip, rng))
    strip = cv2.cvtColor(np.hstack(list(seen[0].pictures)), cv2.COLOR_RGB2BGR)
    return Take(
        label,
        clip.name,
        np.array([each.descriptor for each in seen], np.float16),
        np.array([negative.descriptor], np.float16),
        cv2.imencode(".jpg", strip, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes(),
    )


def learn(takes: Sequence[Take], streams: Sequence[Stream], *, review: bool = True) -> Vocabulary:
    """The vocabulary of these takes. With fewer than two signs it only keeps them, and reads nothing."""
    labels = tuple(sorted({take.label for take in takes}, key=lambda label: (natural_key(label), label)))
    if len(labels) < 2:
        return Vocabulary(labels, tuple(streams), takes=tuple(takes))
    blocks, classes, groups = [], list[int](), []
    room = MAX_ROWS // len(takes)
    for number, take in enumerate(takes):
        negatives = take.negatives if room > VIEWS or number % 4 == 0 else take.negatives[:0]
        views = take.views[: max(1, room - len(negatives))]
        groups.append(slice(len(classes), len(classes) + len(views) + len(negatives)))
        classes += [labels.index(take.label)] * len(views) + [NO_SIGN] * len(negatives)
        blocks += [views, negatives]
    fit = Fit(np.vstack(blocks), np.array(classes), len(labels))
    confusions = _confusions(takes, labels, fit.held_out(groups)) if review else ()
    return Vocabulary(labels, tuple(streams), fit.matcher, tuple(takes), confusions)


def _confusions(takes: Sequence[Take], labels: tuple[str, ...], matches: np.ndarray) -> tuple[Confusion, ...]:
    sizes = Counter(take.label for take in takes)
    pairs = Counter[tuple[str, str]]()
    for take, match in zip(takes, matches, strict=True):
        own = labels.index(take.label)
        rival = int(np.where(np.arange(len(labels)) == own, -np.inf, match).argmax())
        if sizes[take.label] > 1 and match[rival] > match[own] - CLOSE_MATCH:
            pairs[take.label, labels[rival]] += 1
    # One odd take among many says nothing about the signs.
    return tuple(Confusion(*pair, n) for pair, n in pairs.most_common() if 5 * n >= sizes[pair[0]])
