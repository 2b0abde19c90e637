"""Training of the gesturer localizer, on scenes composed from single people and empty rooms."""
