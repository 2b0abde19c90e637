"""The one way to start a run, for the commands and the window."""

import time
from collections.abc import Callable, Collection

from pipeline.engine.engine import Engine
from pipeline.errors import KinesightError
from pipeline.model import registry
from pipeline.model.requirements import refusal
from pipeline.options import Options
from pipeline.sources.base import Source, SourceInfo

_POLL_S = 0.01


def with_defaults(source: SourceInfo, options: Options) -> Options:
    """The options, with what the source itself suggests to each model."""
    for spec in registry.specs().values():
        options = spec.defaults(source, options)
    return options


def with_triggered(models: Collection[str], options: Options) -> set[str]:
    """The named models, and those that the options start."""
    return {*models, *(name for name, spec in registry.specs().items() if spec.is_triggered(options))}


def start_run(
    source: Source,
    options: Options,
    models: Collection[str],
    attach: Callable[[Engine], object],
    *,
    realtime: bool = False,
    interactive: bool = False,
) -> Engine:
    """Runs the models over an open source. The caller closes the engine; if this raises, it is closed.

    `attach` adds the consumers, just before the first frame. A model that the source cannot feed, or that
    does not load, raises before that, so nothing has been written.

    An `interactive` run is watched by somebody who switches the models, so it runs the named ones alone,
    leaves out those that the source cannot feed, and starts while the others load.
    """
    engine = Engine(source, with_defaults(source.info, options), realtime)
    try:
        names = models if interactive else with_triggered(models, engine.options)
        specs = [spec for name, spec in registry.specs().items() if name in names]
        if interactive:
            specs = [spec for spec in specs if refusal(spec, engine.info, engine.options) is None]
            attach(engine)  # first, so that it hears of a model that fails to load
            engine.enable(*specs)
        else:
            engine.enable(*specs)
            _await_models(engine)
            attach(engine)
        engine.start()
    except BaseException:
        engine.close()
        raise
    return engine


def _await_models(engine: Engine) -> None:
    while not engine.loaded():
        time.sleep(_POLL_S)
    if engine.failure is not None:
        raise KinesightError(engine.failure)
