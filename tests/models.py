"""Specs for the analyzers that tests define."""

import sys

from pipeline.model.spec import ModelSpec


def spec_of(kind, **fields):
    """From the class's `name`, and whichever of `every_frame`, `uses` and `requires` it has."""
    key = f"{kind.__name__}_{id(kind)}"
    setattr(sys.modules[__name__], key, kind)  # a spec names its class, and this one may be local
    fields = {
        "every_frame": getattr(kind, "every_frame", False),
        "uses": getattr(kind, "uses", ()),
        "requires": lambda source, options: getattr(kind, "requires", ()),
    } | fields
    return ModelSpec(
        name=kind.name, title="", about="", color="#ffffff", analyzer=f"{__name__}:{key}", **fields
    )
