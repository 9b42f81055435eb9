"""`signtrack profile`: runs the real service and says whether it holds its budget."""
