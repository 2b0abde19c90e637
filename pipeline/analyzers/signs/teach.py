"""Learns signs from a few takes of each, without a gradient."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pipeline.analyzers.signs.clip import Clip, Stream
from pipeline.analyzers.signs.features import DESCRIPTOR_LENGTH, Describer
from pipeline.analyzers.signs.keyframes import View
from pipeline.analyzers.signs.matcher import MAX_ROWS, NO_SIGN, Fit
from pipeline.analyzers.signs.negatives import synthetic_negative
from pipeline.analyzers.signs.scores import with_hands
from pipeline.analyzers.signs.track import Hands
from pipeline.analyzers.signs.vocabulary import Confusion, Take, Vocabulary
from pipeline.errors import KinesightError
from pipeline.text import natural_key

VIEWS, VIEWS_WITH_HANDS = 8, 4
MAX_TAKES = 2000
MAX_LABEL_LENGTH = 200
CLOSE_MATCH = 0.1  # Two matches that differ by less could swap in another performance.
_USUAL_POSE_MATCH = 0.75  # A take matches its own pose in full, which another performance would not.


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
    """Of a clip whose hands have been looked for. It keeps numbers, and no picture."""
    track = clip.track if clip.track is not None and Hands.of(clip.track).raised.any() else None
    if clip.is_photo:
        none = np.zeros((0, len(describer.streams) * DESCRIPTOR_LENGTH), np.float16)
        return Take(label, clip.name, none, none, track)
    rng, count = np.random.default_rng(seed), VIEWS if track is None else VIEWS_WITH_HANDS
    seen = describer.views(clip, [View(), *(View.random(rng) for _ in range(count - 1))])
    views = np.array([each.descriptor for each in seen], np.float16)
    negative = describer.describe(synthetic_negative(clip, rng))
    return Take(label, clip.name, views, np.array([negative.descriptor], np.float16), track)


def learn(takes: Sequence[Take], streams: Sequence[Stream], *, review: bool = True) -> Vocabulary:
    """The vocabulary of these takes. With fewer than two signs it only keeps them, and reads nothing."""
    labels = tuple(sorted({take.label for take in takes}, key=lambda label: (natural_key(label), label)))
    by_hand = {take.label for take in takes if take.track is not None}
    vocabulary = Vocabulary(
        labels, tuple(streams), takes=tuple(takes), needs_hands=len(by_hand) == len(labels)
    )
    if len(labels) < 2:
        return vocabulary
    filmed = [at for at, take in enumerate(takes) if len(take.views)]
    matches = np.full((len(takes), len(labels)), np.nan, np.float32)
    if len({takes[at].label for at in filmed}) > 1:
        fit, groups = _fit([takes[at] for at in filmed], labels)
        vocabulary = replace(vocabulary, matcher=fit.matcher)
        matches[filmed] = fit.held_out(groups) if review else np.nan
    if not review:
        return vocabulary
    hands = vocabulary.hand_matcher()
    for number, at in enumerate(at for at, take in enumerate(takes) if take.track is not None):
        matches[at] = with_hands(matches[at], hands.held_out(number), hands.scatter)
        if (posed := hands.pose_matches(number)) is not None:
            matches[at] = np.minimum(posed, _USUAL_POSE_MATCH)
    return replace(vocabulary, confusions=_confusions(takes, labels, np.nan_to_num(matches)))


def _fit(takes: Sequence[Take], labels: tuple[str, ...]) -> tuple[Fit, list[slice]]:
    """And the rows of each take."""
    blocks, classes, groups = [], list[int](), []
    room = MAX_ROWS // len(takes)
    for number, take in enumerate(takes):
        negatives = take.negatives if room > VIEWS or number % 4 == 0 else take.negatives[:0]
        views = take.views[: max(1, room - len(negatives))]
        groups.append(slice(len(classes), len(classes) + len(views) + len(negatives)))
        classes += [labels.index(take.label)] * len(views) + [NO_SIGN] * len(negatives)
        blocks += [views, negatives]
    return Fit(np.vstack(blocks), np.array(classes), len(labels)), groups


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
