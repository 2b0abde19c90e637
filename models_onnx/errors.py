class ModelError(Exception):
    """A model cannot be loaded or run. The message is for users."""
