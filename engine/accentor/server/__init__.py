"""The ZeroMQ engine."""
