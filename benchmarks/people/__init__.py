"""The people model and the gesturer on colour, scored by their events."""
