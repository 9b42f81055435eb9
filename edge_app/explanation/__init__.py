"""`detect --explain`: what each stage made of a picture, and which rule rejected what."""
