"""The computer that SignTrack runs on: which board it is, its profile, its GPU and its sensors."""
