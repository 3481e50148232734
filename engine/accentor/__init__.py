"""Live pronunciation assessment."""
