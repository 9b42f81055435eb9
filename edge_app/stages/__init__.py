"""One thin file for each process, the table that connects them, and their policies."""
