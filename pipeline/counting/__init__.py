"""Fills a study from files and streams, with the vehicle model."""
