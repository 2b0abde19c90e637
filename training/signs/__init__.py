"""The keyframe GRU and the RGB-D attention fusion: networks, two-stage training and export."""
