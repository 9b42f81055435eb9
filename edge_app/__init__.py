"""SignTrack: finds, follows and reads the signs ahead, inside a fixed time budget per frame."""
