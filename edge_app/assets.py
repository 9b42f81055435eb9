"""Files that ship with the program."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
# The wheel carries these folders inside the package; a checkout has them beside it.
_ROOT = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent

MODELS = _ROOT / "models"
HW_PROFILES = _ROOT / "hw_profiles"
SYSTEMD = _ROOT / "systemd"
DEMO_DRIVE = _ROOT / "demo" / "drive.mp4"


def int8_twin(model: Path) -> Path:
    return model.with_suffix(".int8.onnx")
