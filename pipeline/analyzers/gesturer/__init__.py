"""Finds the one person who is gesturing."""
