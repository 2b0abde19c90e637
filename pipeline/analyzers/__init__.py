"""A folder for each model, with its spec, events, settings and algorithm."""
