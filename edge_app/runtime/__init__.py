"""The two drivers of the stage table, and the memory that processes share."""
