"""Accuracy on labelled sets. The scoring is pure: labels and answers in, figures out."""
