"""The `accentor` command."""
