"""The shared backbone in 8 bits, which takes half the time."""

from collections.abc import Iterator

from numpy.typing import NDArray

from pipeline.analyzers.signs.features import stream_pictures
from pipeline.analyzers.signs.keyframes import pick_keyframes
from pipeline.analyzers.signs.movement import Movement
from training.common.quantize import quantize
from training.signs.backbone import Backbone, export_backbone
from training.signs.mimes import mimed_examples

CLIPS = 16
# The stem and the first stage have so few channels that 8 bits make them slower, and blur them most.
FLOAT_LAYERS = [f"/layers/layers.{number}/" for number in (1, 2, 3)]


def export_int8_backbone() -> bytes:
    return quantize(export_backbone(Backbone()), _drawn_keyframes(), FLOAT_LAYERS)


def _drawn_keyframes() -> Iterator[dict[str, NDArray]]:
    """The puppet sets the layers' ranges, so the backbone has still seen no recorded sign or signer."""
    for example in mimed_examples(CLIPS):
        clip = example.load()
        for stream in clip.streams:
            pictures = stream_pictures(clip, stream)
            keyframes = pick_keyframes(pictures, Movement.of(pictures))
            yield {"images_rgb": keyframes.images_rgb[::4], "attention": keyframes.attention[::4]}
