"""The dockable panels: one for each analyzer, and one for performance."""
