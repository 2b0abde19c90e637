"""Video that is not plain: HDR and interlacing."""

import numpy as np
import pytest

from pipeline.opening import open_source
from pipeline.sources.files.hdr import HLG, PQ
from tests.recorders import QUIET_X265, encode, join

COLORS = np.array([[0, 0, 0], [60, 60, 60], [128, 128, 128], [200, 40, 40], [70, 150, 30], [40, 80, 210]])
BT709_TO_BT2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
# BT.2408's signal levels for black, an 18% grey card, paper white and HLG's peak.
GREYS = {HLG: [0, 0.38, 0.75, 1], PQ: [0, 0.38, 0.58, 0.75]}


def hdr_signal(rgb, curve):
    """Ordinary colours as BT.2408 puts them into HDR."""
    nits = 203 * (rgb / 255) ** 2.4 @ BT709_TO_BT2020.T
    if curve == PQ:
        power = (nits / 10_000) ** (2610 / 16384)
        return ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)
    light = (nits / 1000) ** (1 / 1.2)
    return np.where(
        light <= 1 / 12,
        np.sqrt(3 * light),
        0.178833 * np.log(np.maximum(12 * light - 0.284669, 1e-9)) + 0.559911,
    )


def read_bars(path, signals, curve, codec):
    bars = np.repeat(np.rint(65535 * signals).astype(np.uint16)[None], 32, axis=1).repeat(64, axis=0)
    options = {"crf": "8"} | (QUIET_X265 if codec == "libx265" else {})
    colors = {"pix_fmt": "yuv420p10le", "color_trc": curve, "color_primaries": 9, "colorspace": 9}
    with open_source(
        encode(path, [bars], codec=codec, options=options, layout="rgb48le", **colors)
    ) as source:
        return source.read().color_rgb[32, 16::32].astype(int)


@pytest.mark.parametrize(
    ("name", "codec", "curve"),
    [("a.mov", "libx265", HLG), ("a.mp4", "libx265", PQ), ("a.mkv", "libx264", HLG)],
)
def test_hdr_has_the_colours_that_were_filmed(tmp_path, name, codec, curve):
    assert np.abs(read_bars(tmp_path / name, hdr_signal(COLORS, curve), curve, codec) - COLORS).max() <= 5


@pytest.mark.parametrize("curve", GREYS)
def test_highlights_stay_brighter_than_paper_white(tmp_path, curve):
    greys = read_bars(tmp_path / "a.mp4", np.repeat(GREYS[curve], 3).reshape(-1, 3), curve, "libx265")
    assert greys[:, 1] == pytest.approx([0, 108, 244, 254], abs=3)


def woven(number, height=96, top_first=True):
    """A bar that moves 8 pixels between the two fields."""
    picture = np.zeros((height, 256, 3), np.uint8)
    for field, left in enumerate((16 * number, 16 * number + 8)):
        picture[field if top_first else 1 - field :: 2, left : left + 40] = 255
    return picture


def comb(rgb):
    """The most by which a row differs from the next."""
    return np.abs(np.diff(rgb[8:-8, :, 1].astype(int), axis=0)).mean(axis=0).max()


def interlace(path, codec="libx264", height=96, top_first=True):
    pictures = [woven(number, height, top_first) for number in range(12)]
    options = {"flags": "+ildct+ilme", "g": "4", "b": "2M"}
    return encode(path, pictures, 25, codec, options, field_order=2 if top_first else 3)


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp4", "libx264"), ("a.ts", "libx264"), ("a.mpg", "mpeg2video")]
)
def test_interlaced_video_has_no_combs_and_keeps_its_frames(tmp_path, name, codec):
    with open_source(interlace(tmp_path / name, codec)) as source:
        frames = list(source)
        source.seek(0.24)
        assert source.read().index == 6
    assert [frame.time_s for frame in frames] == pytest.approx(np.arange(12) / 25)
    assert comb(woven(3)) == 255 and max(comb(frame.color_rgb) for frame in frames[1:-1]) < 30
    lefts = [np.argmax(frame.color_rgb[48, :, 1] > 127) for frame in frames]
    assert set(np.diff(lefts[1:-1])) == {16}


def test_interlaced_video_may_change_size(tmp_path):
    parts = (interlace(tmp_path / f"{height}.ts", height=height) for height in (96, 64))
    with open_source(join(tmp_path / "a.ts", *parts)) as source:
        assert [frame.size_wh[1] for frame in source] == [96] * 12 + [64] * 12


def test_fine_lines_in_progressive_video_stay(tmp_path):
    with open_source(encode(tmp_path / "a.mp4", [woven(1), woven(2)])) as source:
        assert comb(source.read().color_rgb) > 200
