"""The types that cross the wire: requests, events, results and errors."""
