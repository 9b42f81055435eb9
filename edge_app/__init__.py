"""SignTrack: finds, follows and reads the signs ahead, inside a fixed time budget per frame."""

import os

# ONNX Runtime reads this as it is imported, and otherwise stores a device id and reports to its maker.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
