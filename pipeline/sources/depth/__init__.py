"""Depth sensors and their drivers, depth files, and pairing depth with colour."""
