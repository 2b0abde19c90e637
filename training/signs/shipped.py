"""Trains the shipped vocabularies: `python -m training.signs.shipped DATA`."""

import argparse
from dataclasses import replace
from pathlib import Path

from models_onnx.signs import BACKBONE
from pipeline.analyzers.signs.catalog import locate
from pipeline.analyzers.signs.finder import HandFinder
from pipeline.analyzers.signs.paths import Paths
from pipeline.analyzers.signs.track import Hands
from pipeline.analyzers.signs.vocabulary import load_vocabulary, save_vocabulary
from training.signs.bank import Variety
from training.signs.datasets import sign_clips
from training.signs.int8 import export_int8_backbone
from training.signs.path_network import train_path_network
from training.signs.performances import LABELS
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


def path_network(data: Path) -> bytes:
    """It learns from the odd-numbered people alone, so that the others can test the shipped one."""
    finder = HandFinder()
    examples = [e for e in sign_clips(data, "utd_gestures") if int((e.signer or "").lstrip("s")) % 2]
    tracks = [(finder(example.load()).track, example.label) for example in examples]
    return train_path_network(
        [(Paths.of(Hands.of(track)), label) for track, label in tracks if track is not None]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--runs", type=Path, default=Path("runs/signs"))
    parser.add_argument("--paths-only", action="store_true", help="keep what the files know of pictures")
    arguments = parser.parse_args()
    if not BACKBONE.exists():
        BACKBONE.write_bytes(export_int8_backbone())
    paths = path_network(arguments.data)
    for name, (clips, recipe) in RECIPES.items():
        if arguments.paths_only:
            vocabulary = load_vocabulary(name)
        else:
            vocabulary = train(sign_clips(arguments.data, clips), recipe, arguments.runs)
        own = paths if vocabulary.labels == LABELS else None
        save_vocabulary(replace(vocabulary, path_network=own, needs_hands=True), locate(name))


if __name__ == "__main__":
    main()
