"""Files that ship with the program."""

import functools
from pathlib import Path

_PACKAGE = Path(__file__).parent
# The wheel carries these folders inside the package; a checkout has them beside it.
_ROOT = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent

MODELS = _ROOT / "models"
CHAIN_MODELS = ("roi", "sign_face", "post", "validator", "face_validator", "reader")
"""Those that the default detector needs."""
HW_PROFILES = _ROOT / "hw_profiles"
SYSTEMD = _ROOT / "systemd"
DEMO_DRIVE = _ROOT / "demo" / "drive.mp4"


@functools.cache
def version() -> str:
    from importlib import metadata  # slow to import, and few commands ask

    try:
        return metadata.version("signtrack")
    except metadata.PackageNotFoundError:
        return "unknown"


def int8_twin(model: Path) -> Path:
    return model.with_suffix(".int8.onnx")
