"""The thesis's detectors, which search the whole frame with no net."""
