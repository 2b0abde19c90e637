"""What each model, sessions and calibration add to the window. They reach it through a `FeatureContext`."""
