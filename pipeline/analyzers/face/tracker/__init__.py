"""Follows one chosen face. Importing `hybrid` or `paper` compiles the kernels."""
