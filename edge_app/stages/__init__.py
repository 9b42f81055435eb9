"""One thin file for each process, and the table that connects them."""
