"""What the rest of the program knows of a model: its spec, its analyzer, and the registry."""
