"""The two passes over a stream: when each word is judged, and judged again."""
