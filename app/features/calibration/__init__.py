"""The Calibrate menu and its guided dialogs."""
