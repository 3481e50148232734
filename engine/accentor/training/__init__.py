"""Building packs. The runtime never imports this package."""
