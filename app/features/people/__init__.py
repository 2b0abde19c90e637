"""The people model's panel and overlay."""
