"""One run of `kinesight train vehicles`, from the user's files to the ONNX file."""

import hashlib
import logging
import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from models_onnx.vehicles import LABELS, PERSON, SHIPPED
from pipeline.errors import KinesightError
from training.common.checkpoints import load_checkpoint
from training.vehicles.autolabel import Labeller, incomplete
from training.vehicles.datasets import read_scenes, write_coco
from training.vehicles.export import export, export_int8, load_network
from training.vehicles.network import MaskRcnn
from training.vehicles.scenes import Scene, Vehicle, split
from training.vehicles.train import Plan, torch_detector, train, validate

MAX_VALIDATION = 300  # scenes; more would take the time that training needs
SPARED_FROM = 0.25  # the score from which something of an unlabelled class is not taken for background


def spare_unlabelled(network: MaskRcnn, scene: Scene) -> Scene:
    """Ignore what the network finds of classes that nobody looked for, or it would unlearn them."""
    if not scene.unlabelled_classes:
        return scene
    found = torch_detector(network, SPARED_FROM)(scene.rgb())
    spared = [
        Vehicle(index, tuple(xyxy), ignored=True, box_by="model")
        for index, xyxy in zip(found.class_odds.argmax(1).tolist(), found.xyxy.tolist(), strict=True)
        if index in scene.unlabelled_classes
    ]
    return replace(scene, vehicles=(*scene.vehicles, *spared))


class Job:
    """Model-made labels and the checkpoint are kept in a folder beside the output."""

    def __init__(self, output: Path, device: str, report: Callable[[str], None]) -> None:
        self._output, self._device, self._report = output, device, report
        self._folder = output.with_name(f"{output.stem}-training")
        self._checkpoint = self._folder / "checkpoint.pt"

    def first_network(
        self, size: str, start: Path | None, scratch: bool, classes: Sequence[str] = ()
    ) -> tuple[MaskRcnn, bool]:
        """The network to start from, with `classes` after its own, and whether its heads are untrained."""
        fresh = start is None and (scratch or size != "compact")
        logging.getLogger("timm").setLevel(logging.ERROR)  # it warns that its classifier goes unused
        try:
            labels = tuple(dict.fromkeys([*LABELS, *classes]))
            network = (
                MaskRcnn(size, labels, pretrained=True) if fresh else load_network(start or SHIPPED, classes)
            )
        except OSError as error:
            if start is not None and not start.is_file():
                raise
            raise KinesightError(
                f"the ImageNet backbone cannot be fetched from Hugging Face: {error}"
            ) from error
        state = load_checkpoint(self._checkpoint)
        if state and (state["size"], state.get("labels")) != (network.size_name, network.labels):
            raise KinesightError(
                f"{self._checkpoint} is of a model of another size or other classes. Name another --output."
            )
        return network, fresh

    def gather(
        self,
        network: MaskRcnn,
        data: Sequence[Path],
        overhead: Sequence[Path] = (),
        empty: Sequence[Path] = (),
    ) -> list[Scene]:
        """Reads everything first, so that a wrong path is reported before minutes of labelling."""
        labels, labeller = network.labels, Labeller(network.labels, self._device)
        read = {path: read_scenes(path, labels) for path in (*data, *overhead, *empty)}
        if others := Counter(name for path in data for scene in read[path] for name in scene.other_labels):
            named = ", ".join(f"{name} ({count})" for name, count in others.most_common(10))
            self._report(f"--classes does not name these labels, so they are learned as background: {named}")
        scenes = [
            scene
            for path in (*data, *overhead)
            for scene in self._completed(labeller, path, read[path], path in overhead)
        ]
        present = {labels[v.class_index] for scene in scenes for v in scene.vehicles if not v.ignored}
        if not present - {PERSON}:
            raise KinesightError("the data has no vehicle to learn from.")
        if absent := [label for label in labels if label not in (*LABELS, *present)]:
            self._report(
                f"The data has no {' and no '.join(absent)} to learn from. Is --classes spelt rightly?"
            )
        people = frozenset(index for index, label in enumerate(labels) if label == PERSON)
        return scenes + [
            replace(scene, vehicles=(), unlabelled_classes=people) for path in empty for scene in read[path]
        ]

    def train(self, network: MaskRcnn, scenes: list[Scene], minutes: float, rate: float, batch: int) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        training, validation = split(scenes)
        training = [spare_unlabelled(network, scene) for scene in training]
        validation = validation[:: 1 + len(validation) // MAX_VALIDATION]
        self._report(
            f"Training on {len(training)} images for {minutes:g} min; {len(validation)} are held out."
        )
        if validation and not self._checkpoint.exists():
            self._report(f"Before training, {validate(network, validation)}")
        plan = Plan(minutes, rate, batch, self._device)
        trained = train(network, training, validation, plan, self._checkpoint, self._report)
        for_cpu = trained.size_name == "compact"
        self._output.write_bytes(export_int8(trained, training) if for_cpu else export(trained))
        self._checkpoint.unlink()

    def _completed(self, labeller: Labeller, path: Path, scenes: list[Scene], overhead: bool) -> list[Scene]:
        if not incomplete(scenes):
            return scenes
        # Named after what was read, so that a resumed run finds its labels, and changed data gets new ones.
        contents = [(str(scene.picture)[:500], scene.vehicles) for scene in scenes]
        digest = hashlib.sha256(
            os.fsencode(repr((path.resolve(), overhead, labeller.labels, contents)))
        ).hexdigest()[:8]
        labels = self._folder / f"{path.resolve().stem}-{digest}.json"
        if not labels.exists():
            self._report(f"Labelling {incomplete(scenes)} images of {path} with DETR and SAM.")
            write_coco([labeller.complete(scene, overhead) for scene in scenes], labels, labeller.labels)
        self._report(f"The model-labelled copy of {path} is {labels}")
        return read_scenes(labels, labeller.labels)
