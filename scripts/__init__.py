"""Training, rendering and benchmark programs. Run them from the checkout with `python -m`."""

import edge_app  # noqa: F401  (it turns ONNX Runtime's telemetry off, and must come first)
