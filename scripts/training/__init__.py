"""What the training scripts share: labelled sets, layers and the optimisation loop."""
