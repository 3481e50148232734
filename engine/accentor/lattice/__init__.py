"""The search: where the reader is, and how each word was said."""
