"""SnooperTrack: follows what was found from frame to frame."""
