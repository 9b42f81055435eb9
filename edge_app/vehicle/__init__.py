"""What the vehicle says of itself: GNSS, CAN, hints and track files."""
