"""A whole model that the program has never heard of: it reads the number that a test frame spells."""

from typing import ClassVar

from PySide6.QtGui import QColor

from app.overlay.canvas import Layer
from pipeline.events import Box, Event
from pipeline.frame import Result
from pipeline.model.analyzer import Analyzer
from pipeline.model.spec import ModelSpec
from pipeline.options import Option
from tests.media import picture_number

OFFSET = Option("--toy-offset", 0, "Add this to each number.", "N", typed_as=int, needs="toy")
SPOT_XYXY = (100, 60, 140, 100)


class ToyEvent(Event, frozen=True, kw_only=True, tag="digits"):
    lane: ClassVar = "Even"
    columns: ClassVar = ("number",)

    number: int

    @property
    def present(self):
        return self.number % 2 == 0

    def osc(self, scale):
        yield "/kinesight/toy", [self.number, *scale.point(SPOT_XYXY[:2])]

    def boxes(self):
        yield Box("spot", SPOT_XYXY, 1.0, tracked=True)


class ToyAnalyzer(Analyzer):
    def load(self):
        self.version = "1"

    def process(self, frame, upstream):
        number = picture_number(frame.color_rgb) + self.options[OFFSET]
        return Result.of(frame, ToyEvent(**frame.stamp(), number=number))

    def reset(self):
        pass


class ToyLayer(Layer):
    def paint(self, canvas, frame, result):
        canvas.painter.fillRect(canvas.rect(SPOT_XYXY), QColor(0, result.event(ToyEvent).number, 255))


TOY = ModelSpec(
    name="toy",
    title="Toy",
    about="Reads the number that a test frame spells.",
    color="#0080ff",
    analyzer="tests.toy:ToyAnalyzer",
    layer="tests.toy:ToyLayer",
    options=(OFFSET,),
    events=(ToyEvent,),
)
