"""Webcams and network cameras."""
