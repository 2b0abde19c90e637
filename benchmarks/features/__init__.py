"""Times every feature, through the command line and the window, at four sizes and two lengths."""
