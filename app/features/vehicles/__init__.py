"""The vehicle model's panel, counts and overlay."""
