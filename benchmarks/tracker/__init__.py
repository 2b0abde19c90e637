"""The face tracker's accuracy, honesty and speed, beside OpenCV's trackers."""
