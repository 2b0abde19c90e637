"""Whole calibrations from pictures and sources, for the commands and the dialogs alike."""
