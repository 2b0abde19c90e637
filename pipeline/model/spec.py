"""All that the engine, the commands, sessions and the window know of a model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from pipeline.events import Event
from pipeline.options import Option, Options
from pipeline.sources.base import SourceInfo


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class ModelSpec:
    """`--help` imports every spec, so a spec imports nothing slow, and names classes as "module:Class"."""

    name: str
    title: str  # one word, for its tab and its button
    about: str  # one sentence, shown while it is off
    color: str  # as #rrggbb

    analyzer: str
    panel: str | None = None  # a ModelPanel; without one it gets a switch and a status line
    layer: str | None = None  # a Layer

    options: tuple[Option[Any], ...] = ()
    events: tuple[type[Event], ...] = ()
    classes: Mapping[str, int] = field(default_factory=dict)  # its boxes' lasting numbers in MOT and COCO

    # Fast enough that each frame waits for it before it is shown. Live, it waits for no other model.
    every_frame: bool = False
    # The models that it switches on, and whose results it gets for the same frame.
    requires: Callable[[SourceInfo, Options], tuple[str, ...]] = lambda source, options: ()
    # The models whose results it gets if they are on: offline for the same frame, live the latest.
    uses: tuple[str, ...] = ()
    # Why this source cannot feed it and what to do about it, or None if it can.
    refusal: Callable[[SourceInfo, Options], str | None] = lambda source, options: None
    # Adds what the source itself suggests to the options of a run.
    defaults: Callable[[SourceInfo, Options], Options] = lambda source, options: options

    # A model that idles until it is given a target is started by these options, and not by --models.
    started_by: tuple[Option[Any], ...] = ()
    start_action: str | None = None  # the action event that gives it a new target
    stop_action: str | None = None  # and the one that takes its target away

    def is_triggered(self, options: Options) -> bool:
        return any(map(options.given, self.started_by))

    def is_idle(self, options: Options) -> bool:
        """Whether it would give no result until the user chose a target."""
        return bool(self.started_by) and not self.is_triggered(options)
