import itertools

import pytest
from hypothesis import settings

from edge_app.assets import DEMO_DRIVE
from edge_app.camera.files import play
from edge_app.runtime.supervisor import compile_kernels
from tests.pictures import write_video

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def _warm_kernels():
    compile_kernels()


@pytest.fixture(autouse=True)
def _private_state(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    for name in ("STATE_DIRECTORY", "RUNTIME_DIRECTORY", "NOTIFY_SOCKET", "JOURNAL_STREAM"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def limit_frames():
    """The demo drive's approach to SPEED LIMIT 35."""
    return [picture.to_bgr() for picture, _ in itertools.islice(play(DEMO_DRIVE, 30, 0, 1), 54)]


@pytest.fixture(scope="session")
def limit_clip(tmp_path_factory, limit_frames):
    return write_video(tmp_path_factory.mktemp("clips") / "limit.mp4", limit_frames)


@pytest.fixture
def config_file(tmp_path):
    def write(text):
        path = tmp_path / "config.toml"
        path.write_text(text)
        return path

    return write
