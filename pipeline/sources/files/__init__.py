"""Videos and images, on disk or at a URL."""
