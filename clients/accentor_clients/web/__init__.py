"""Practice in a browser: `site` serves the page in static/, and `bridge` joins it to an engine."""
