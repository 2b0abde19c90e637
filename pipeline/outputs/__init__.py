"""Consumers that pass events to other programs: JSON Lines and OSC."""
