"""Finding signs and words in one picture. Arrays in, values out."""
