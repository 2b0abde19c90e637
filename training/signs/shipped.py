"""Trains the shipped vocabularies: `python -m training.signs.shipped DATA`."""

import argparse
from dataclasses import replace
from pathlib import Path

from models_onnx.signs import BACKBONE
from pipeline.analyzers.signs.catalog import locate
from pipeline.analyzers.signs.vocabulary import save_vocabulary
from training.signs.bank import Variety
from training.signs.datasets import sign_clips
from training.signs.int8 import export_int8_backbone
from training.signs.train import Recipe, train

# Stage two is left out, so that every vocabulary shares one backbone.
COLOR = Recipe("gru", ("color",), tune_epochs=0, variety=Variety(either_hand=True))
GESTURES = replace(COLOR, mimes=960)
RGBD = replace(GESTURES, kind="fusion", streams=("color", "depth"))
RECIPES = {
    "gestures": ("utd_gestures", GESTURES),
    "gestures-rgbd": ("utd_gestures", RGBD),
    "isl-emergency": ("isl_emergency", COLOR),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--runs", type=Path, default=Path("runs/signs"))
    arguments = parser.parse_args()
    if not BACKBONE.exists():
        BACKBONE.write_bytes(export_int8_backbone())
    for name, (clips, recipe) in RECIPES.items():
        save_vocabulary(train(sign_clips(arguments.data, clips), recipe, arguments.runs), locate(name))


if __name__ == "__main__":
    main()
