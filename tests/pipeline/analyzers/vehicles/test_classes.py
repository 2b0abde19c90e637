import pytest

from models_onnx.vehicles import LABELS
from pipeline.analyzers.vehicles.analyzer import VehiclesAnalyzer, chosen_classes
from pipeline.analyzers.vehicles.spec import CLASSES
from pipeline.errors import KinesightError
from pipeline.opening import open_source
from pipeline.options import Options


def options(typed):
    return Options().set(CLASSES, CLASSES.parse(typed))


@pytest.mark.parametrize(
    ("labels", "typed", "chosen"),
    [
        (LABELS, "", ("car", "bus", "truck", "motorcycle", "bicycle")),
        (LABELS, " Person, CAR,car,", ("car", "person")),
        (LABELS[:3], "", ("car", "bus", "truck")),
        ((*LABELS, "van"), "", ("car", "bus", "truck", "motorcycle", "bicycle", "van")),
    ],
)
def test_classes_are_chosen_among_the_models_own(labels, typed, chosen):
    assert chosen_classes(labels, options(typed)) == chosen


def test_an_unknown_class_is_refused_with_the_known_ones():
    with pytest.raises(KinesightError, match=r"no class 'lorry'\. It has: car, bus, truck"):
        chosen_classes(LABELS, options("car,lorry"))


@pytest.mark.parametrize(
    ("typed", "wanted", "unwanted"),
    [("", {"car", "motorcycle"}, {"person"}), ("person,motorcycle", {"person", "motorcycle"}, {"car"})],
)
def test_a_street_full_of_riders_shows_the_chosen_classes_alone(data, typed, wanted, unwanted):
    with open_source(data / "vehicles/videos/city-dense.mp4") as source:
        analyzer, seen = VehiclesAnalyzer(source.info, options(typed)), set()
        analyzer.load()
        for time_s in range(4):
            source.seek(time_s)
            analyzer.reset()
            seen |= {found.label for found in analyzer.process(source.read(), {}).events[0].objects}
    assert wanted <= seen and not unwanted & seen
