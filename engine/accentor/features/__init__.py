"""Front ends: from samples to observations every 20 ms."""
