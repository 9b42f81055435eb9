"""What the processes share: the frame ring and small values."""
