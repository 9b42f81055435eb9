import importlib
import re
import subprocess
import sys

import pytest

from tests.support import ROOT

PAGES = "\n".join(path.read_text() for path in (ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("docs/*.py")))
WITHOUT_DESK_LIBRARIES = "import sys; sys.modules.update(scipy=None, pandas=None, motmetrics=None)\n"


def test_every_name_that_the_docs_show_imports():
    shown = [
        (module, name)
        for module, names in re.findall(r"from (edge_app\S*) import (.+)", PAGES)
        for name in names.split(", ")
    ]
    shown += re.findall(r"`(edge_app[\w.]*)\.(\w+)\(", PAGES)
    assert len(shown) > 10
    assert [pair for pair in shown if not hasattr(importlib.import_module(pair[0]), pair[1])] == []


def test_every_file_that_the_docs_name_exists():
    paths = re.findall(r"`((?:edge_app|scripts|tests)/[\w/]+\.\w+)`", PAGES)
    assert paths and [path for path in paths if not (ROOT / path).exists()] == []


@pytest.fixture
def on_a_vehicle():
    def run(*arguments):
        command = [sys.executable, "-c", WITHOUT_DESK_LIBRARIES + "from edge_app.cli.app import main; main()"]
        return subprocess.run([*command, *map(str, arguments)], capture_output=True, text=True, check=False)

    return run


def test_a_vehicle_needs_neither_scipy_nor_pandas(on_a_vehicle, limit_clip):
    assert "speed_limit 35 mph" in on_a_vehicle("replay", limit_clip).stdout


def test_scoring_tracks_names_its_extra(on_a_vehicle, limit_clip, tmp_path):
    words = '[{"box": [1, 1, 9, 9], "text": "A", "track": 1}]'
    (tmp_path / "clip.json").write_text(f'{{"video": "{limit_clip}", "frames": [{{"frame": 1, "words": {words}}}]}}')
    result = on_a_vehicle("eval", tmp_path / "clip.json")
    assert result.returncode == 1 and result.stderr.splitlines()[-1].endswith(
        "needs the eval extra: pip install '.[eval]'"
    )
