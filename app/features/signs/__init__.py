"""The signs model's panel, caption and teaching dialog."""
