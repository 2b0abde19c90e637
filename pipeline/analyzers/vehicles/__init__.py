"""Vehicles: detected by the Mask R-CNN, followed from frame to frame, timed, and counted at lines."""
