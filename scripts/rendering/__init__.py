"""Draws lettering, signs, scenes and drives whose truth is known exactly."""
