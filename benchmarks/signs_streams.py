"""Runs the signs model over a video, as `kinesight run` does."""

from pipeline.analyzers.signs.events import SignEvent
from pipeline.analyzers.signs.spec import SIGNS, VOCABULARY
from pipeline.engine.start import start_run
from pipeline.frame import Published
from pipeline.options import Options
from pipeline.sources.base import Source


def sign_events(source: Source, vocabulary: str) -> tuple[list[SignEvent], float]:
    """What `kinesight run` would print, and the video's length in seconds."""
    events: list[SignEvent] = []
    source.open()

    def keep(published: Published) -> None:
        events.extend(event for event in published.result.events if isinstance(event, SignEvent))

    options = Options().set(VOCABULARY, vocabulary)
    with start_run(
        source, options, [SIGNS.name], lambda run: run.results.subscribe("the score", keep)
    ) as engine:
        engine.ended.wait()
        if engine.failure:
            raise RuntimeError(engine.failure)
    return events, engine.info.duration_s or 0.0
