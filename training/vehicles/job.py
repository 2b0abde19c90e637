"""One run of `kinesight train vehicles`, from the user's files to the ONNX file."""

import hashlib
import logging
import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from models_onnx.vehicles import SHIPPED
from pipeline.errors import KinesightError
from training.common.checkpoints import load_checkpoint
from training.vehicles.autolabel import Labeller, incomplete
from training.vehicles.datasets import read_scenes, write_coco
from training.vehicles.export import export, export_int8, load_network
from training.vehicles.network import MaskRcnn
from training.vehicles.road_check import fit_road_check
from training.vehicles.scenes import Scene, split
from training.vehicles.train import Plan, train, validate

MAX_VALIDATION = 300  # scenes; more would take the time that training needs


class Job:
    """Model-made labels and the checkpoint are kept in a folder beside the output."""

    def __init__(self, output: Path, device: str, report: Callable[[str], None]) -> None:
        self._output, self._device, self._report = output, device, report
        self._folder = output.with_name(f"{output.stem}-training")
        self._checkpoint = self._folder / "checkpoint.pt"
        self._labeller = Labeller(device)

    def first_network(self, size: str, start: Path | None, scratch: bool) -> tuple[MaskRcnn, bool]:
        """The network to start from, and whether its heads are untrained."""
        fresh = start is None and (scratch or size != "compact")
        logging.getLogger("timm").setLevel(logging.ERROR)  # it warns that its classifier goes unused
        try:
            network = MaskRcnn(size, pretrained=True) if fresh else load_network(start or SHIPPED)
        except OSError as error:
            if not fresh:
                raise
            raise KinesightError(
                f"the ImageNet backbone cannot be fetched from Hugging Face: {error}"
            ) from error
        if (state := load_checkpoint(self._checkpoint)) and state["size"] != network.size_name:
            raise KinesightError(f"{self._checkpoint} is of a {state['size']} model. Name another --output.")
        return network, fresh

    def gather(
        self,
        data: Sequence[Path],
        overhead: Sequence[Path] = (),
        empty: Sequence[Path] = (),
        elsewhere: Sequence[Path] = (),
    ) -> list[Scene]:
        """Reads everything first, so that a wrong path is reported before minutes of labelling."""
        read = {path: read_scenes(path) for path in (*data, *overhead, *empty, *elsewhere)}
        if others := Counter(name for path in data for scene in read[path] for name in scene.other_labels):
            named = ", ".join(f"{name} ({count})" for name, count in others.most_common(10))
            self._report(
                f"These labels are not car, bus or truck, so they are learned as background: {named}"
            )
        scenes = [
            s for path in (*data, *overhead) for s in self._completed(path, read[path], path in overhead)
        ]
        if not any(not vehicle.ignored for scene in scenes for vehicle in scene.vehicles):
            raise KinesightError("the data has no car, bus or truck to learn from.")
        return scenes + [
            replace(scene, vehicles=(), road=path in empty)
            for path in (*empty, *elsewhere)
            for scene in read[path]
        ]

    def train(self, network: MaskRcnn, scenes: list[Scene], minutes: float, rate: float, batch: int) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        training, validation = split(scenes)
        validation = validation[:: 1 + len(validation) // MAX_VALIDATION]
        self._report(
            f"Training on {len(training)} images for {minutes:g} min; {len(validation)} are held out."
        )
        if validation and not self._checkpoint.exists():
            self._report(f"Before training, AP50 for any vehicle (by class): {validate(network, validation)}")
        plan = Plan(minutes, rate, batch, self._device)
        trained = train(network, training, validation, plan, self._checkpoint, self._report)
        if not all(scene.road for scene in training):
            fit_road_check(trained, training)
        for_cpu = trained.size_name == "compact"
        self._output.write_bytes(export_int8(trained, training) if for_cpu else export(trained))
        self._checkpoint.unlink()

    def _completed(self, path: Path, scenes: list[Scene], overhead: bool) -> list[Scene]:
        if not incomplete(scenes):
            return scenes
        # Named after what was read, so that a resumed run finds its labels, and changed data gets new ones.
        contents = [(str(scene.picture)[:500], scene.vehicles) for scene in scenes]
        digest = hashlib.sha256(os.fsencode(repr((path.resolve(), overhead, contents)))).hexdigest()[:8]
        labels = self._folder / f"{path.resolve().stem}-{digest}.json"
        if not labels.exists():
            self._report(f"Labelling {incomplete(scenes)} images of {path} with DETR and SAM.")
            write_coco([self._labeller.complete(scene, overhead) for scene in scenes], labels)
        self._report(f"The model-labelled copy of {path} is {labels}")
        return read_scenes(labels)
