"""Where answers go: ZeroMQ, CAN and serial."""
