"""Frames in, results out. No Qt."""
