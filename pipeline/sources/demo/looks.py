"""The three figures' faces, hair and clothes."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from pipeline.sources.demo.sprites import Painting, rgb


@dataclass(frozen=True, slots=True)
class Look:
    """What tells one figure from another."""

    size: float
    skin: str
    shade: str
    lips: str
    eyes: str
    hair: str
    shine: str
    cut: Literal["long", "short", "curls"]
    top: str
    trim: str
    trousers: str
    shoes: str
    wear: Literal["stripes", "jacket", "jumper"]
    eye_gap_m: float
    glasses: bool = False
    beard: bool = False


LOOKS = (
    Look(0.98, "f6cfb4", "b9785f", "c85f62", "3f7a5c", "8f3f1f", "c46a35", "long",
         "d9584c", "f7ece0", "3b5f8a", "e8d9bf", "stripes", 0.043),
    Look(1.0, "dba57c", "8a5638", "ab5f52", "4a2f1c", "2a1f1c", "54423a", "short",
         "1f7a78", "f4efe6", "353a48", "f2f0ea", "jacket", 0.045, beard=True),
    Look(1.01, "a06a48", "4f2c1a", "7f3a38", "2a1810", "1c1618", "41343a", "curls",
         "eeb02f", "c98c1c", "5c3a52", "2b2b30", "jumper", 0.046, glasses=True),
)  # fmt: skip


def paint_face(look: Look, blink: bool) -> Painting:
    """The front of the head, whose middle is at eye level."""
    face = Painting(0.16, look.skin)
    face.oval(0, 0.06, 0.06, 0.025, "fff0e0", 0.16, 0.012)
    if look.beard:
        jaw = [(0.13, -0.01), (0.09, -0.055), (0.05, -0.075), (0.025, -0.058), (0, -0.058)]
        face.shape(
            [*jaw, *[(-x, y) for x, y in jaw[::-1]], (-0.13, -0.16), (0.13, -0.16)], look.hair, 0.3, 0.004
        )
    for side in (-1, 1):
        x = side * look.eye_gap_m
        face.oval(x, 0.008, 0.03, 0.017, look.shade, 0.55, 0.007)
        face.oval(side * 0.058, -0.036, 0.026, 0.014, "ffe6d6", 0.2, 0.008)
        face.oval(side * 0.066, -0.052, 0.022, 0.014, "e0605a", 0.16, 0.009)
        if blink:
            face.arc(x, 0.001, 0.021, -0.005, 0.004, "241612")
        else:
            face.arc(x, 0.001, 0.02, 0.002, 0.018, "eee6e0")
            face.oval(x, 0.003, 0.0102, 0.0102, look.eyes)
            face.oval(x, 0.003, 0.0055, 0.0055, "0e0a0a")
            face.arc(x, 0.003, 0.023, 0.0095, 0.0045, "241612")
            face.oval(x - 0.0035, 0.006, 0.0018, 0.0018, "ffffff")
        face.arc(
            x + side * 0.002,
            0.029,
            0.025,
            0.006,
            0.009 if look.beard else 0.0065,
            look.hair,
            0.95,
            -side * 0.04,
        )
        face.oval(side * 0.011, -0.048, 0.005, 0.0025, look.shade, 0.9, 0.001)
        if look.glasses:
            angles = np.linspace(0, 2 * np.pi, 32)
            rim = np.c_[np.cos(angles), 0.85 * np.sin(angles)]
            face.shape(np.r_[rim * 0.0335, rim[::-1] * 0.031] + (x, 0.003), "3a1c1c")
            face.arc(side * 0.098, 0.01, 0.02, 0, 0.004, "3a1c1c")
    if look.glasses:
        face.arc(0, 0.007, 0.015, 0.004, 0.004, "3a1c1c")
    face.oval(0.013, -0.028, 0.005, 0.02, look.shade, 0.4, 0.004)
    face.oval(0, -0.05, 0.017, 0.005, look.shade, 0.5, 0.003)
    face.oval(-0.001, -0.015, 0.006, 0.028, "fff0e0", 0.3, 0.003)
    face.arc(0, -0.074, 0.036, -0.011, 0.022, look.lips)
    face.arc(0, -0.074, 0.032, -0.009, 0.01, "4a1c1c")
    face.arc(0, -0.074, 0.026, -0.007, 0.0065, "fbf6f0")
    face.oval(0, -0.105, 0.02, 0.004, look.shade, 0.3, 0.004)
    return face


def paint_hair(look: Look) -> tuple[Painting, Painting]:
    """The hair from the front, with a gap for the face, and from the back."""
    front, back = Painting(0.24), Painting(0.24)
    hairline = {
        "long": [(-0.118, -0.24), (-0.104, -0.1), (-0.106, 0.0), (-0.09, 0.05), (-0.06, 0.085),
                 (-0.035, 0.108), (0.0, 0.082), (0.05, 0.06), (0.09, 0.035), (0.106, -0.01), (0.104, -0.1),
                 (0.118, -0.24)],
        "short": [(-0.112, -0.01), (-0.098, 0.045), (-0.085, 0.088), (-0.05, 0.098), (0.0, 0.086),
                  (0.05, 0.082), (0.085, 0.075), (0.098, 0.045), (0.112, -0.01)],
        "curls": [(-0.125, -0.05), (-0.108, 0.02), (-0.09, 0.062), (-0.055, 0.088), (0, 0.097),
                  (0.055, 0.088), (0.09, 0.062), (0.108, 0.02), (0.125, -0.05)],
    }[look.cut]  # fmt: skip
    low = hairline[0][1]
    outline = np.array([*hairline, (0.24, low), (0.24, 0.24), (-0.24, 0.24), (-0.24, low)])
    front.shape(outline - (0, 0.006), look.shade, 0.35, 0.004)
    front.shape(outline, look.hair)
    back.shape([(-0.24, low), (0, low - 0.15), (0.24, low), (0.24, 0.24), (-0.24, 0.24)], look.hair)
    y, x = np.ogrid[0.24 : -0.24 : len(front.rgba) * 1j, -0.24 : 0.24 : len(front.rgba) * 1j]
    if look.cut == "curls":
        sheen = (
            0.5 + 0.5 * np.sin(x * 260 + 2 * np.sin(y * 170)) * np.sin(y * 260 + 2 * np.sin(x * 130))
        ) ** 2
    else:
        strand = np.arctan2(x + 0.035, np.sqrt(np.maximum(0.175 - y, 0)) * 0.3)
        sheen = (0.6 + 0.4 * np.sin(strand * 37) * np.sin(strand * 14)) * (
            0.3 + np.exp(-(((y - 0.11) / 0.035) ** 2))
        )
    gain = rgb(look.shine) - rgb(look.hair)
    for painting in (front, back):
        painting.rgba[..., :3] += (sheen * (painting.rgba[..., 3] > 250))[..., None].astype(np.float32) * gain
    return front, back


def paint_torso(look: Look) -> tuple[Painting, Painting]:
    """The trunk from the front and the back; the neck's base is 0.265 m above the middle."""
    front, back = Painting(0.37, look.top), Painting(0.37, look.top)
    for cloth in (front, back):
        if look.wear == "stripes":
            for y in np.arange(-0.17, 0.2, 0.05):
                cloth.arc(0, y, 0.3, -0.012, 0.018, look.trim)
        cloth.arc(0, -0.195, 0.3, -0.015, 0.035, look.trim if look.wear == "jumper" else look.top)
        cloth.arc(0, -0.29, 0.37, -0.015, 0.155, look.trousers)
    front.oval(0, -0.233, 0.2, 0.005, "000000", 0.3, 0.004)
    if look.wear == "jacket":
        front.shape(
            [(-0.062, 0.28), (0.062, 0.28), (0.045, 0.05), (0.055, -0.225), (-0.055, -0.225), (-0.045, 0.05)],
            look.trim,
        )
        for side in (-1, 1):
            front.oval(side * 0.05, 0.0, 0.004, 0.24, "000000", 0.3, 0.004)
            lapel = [(0.06, 0.28), (0.112, 0.2), (0.085, 0.18), (0.098, 0.16), (0.045, 0.04)]
            front.shape([(side * x, y) for x, y in lapel], "16605f")
            front.arc(side * 0.112, -0.11, 0.035, 0, 0.008, "14514f", slope=side * 0.3)
    for side in (-1, 1):
        front.oval(side * 0.16, 0.02, 0.012, 0.12, "000000", 0.25, 0.012)
    front.oval(0, 0.275, 0.07, 0.066, look.trim)
    for cloth in (front, back):
        cloth.oval(0, 0.32, 0.057, 0.1 if cloth is front else 0.05, look.skin)
        cloth.oval(0, 0.32, 0.06, 0.045, look.shade, 0.7, 0.008)
    heights = np.linspace(0.37, -0.37, len(front.rgba))
    for cloth in (front, back):  # The seat fades into the thighs, which hides the seam.
        cloth.rgba *= np.interp(heights, (-0.345, -0.26), (0, 1))[:, None, None]
    return front, back


def paint_forearm(look: Look) -> Painting:
    """The sleeve and its cuff."""
    sleeve = Painting(0.17, look.top)
    if look.wear == "stripes":
        sleeve.arc(0, -0.11, 0.17, 0, 0.18, look.skin)
    sleeve.arc(0, -0.02 if look.wear == "stripes" else -0.105, 0.17, 0, 0.024, look.trim)
    return sleeve
