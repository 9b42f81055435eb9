"""Training, rendering and benchmark programs. Run them from the checkout with `python -m`."""
