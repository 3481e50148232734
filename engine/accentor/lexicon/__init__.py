"""From typed text to the ways it may be pronounced."""
