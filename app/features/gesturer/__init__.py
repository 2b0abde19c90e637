"""The gesturer model's panel and overlay."""
