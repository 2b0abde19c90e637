"""Camera geometry: intrinsics, depth to colour, the floor and the road."""
