"""Isolated signs and gestures: spotting them in a stream, describing, teaching and recognising them."""
