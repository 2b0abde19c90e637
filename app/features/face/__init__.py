"""The face tracker's panel and overlay."""
