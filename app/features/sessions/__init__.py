"""The window's part of sessions: the record button, labels, the timeline and the export dialog."""
