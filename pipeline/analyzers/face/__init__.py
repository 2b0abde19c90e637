"""Follows one face, says when it has gone, and finds it again."""
