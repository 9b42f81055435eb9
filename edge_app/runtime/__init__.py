"""The two drivers of the stage table."""
