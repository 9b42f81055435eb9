import re

import msgspec
import pytest

from edge_app.assets import SYSTEMD
from edge_app.config import Config, load_config
from edge_app.errors import SignTrackError
from edge_app.toml_file import dotted_keys
from tests.support import ROOT, signtrack

CLEAN = 'region = "DE"\n[camera]\nsource = "clip.mp4"\nrotation = 180\nloop = true\n'


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("DE", "de").encode(),
        CLEAN.replace("180", '"180"').encode(),
        CLEAN.replace("true", "True").encode(),
    ],
    ids=["BOM", "CRLF", "lower case", "quoted number", "capital True"],
)
def test_a_config_as_people_save_it(tmp_path, saved):
    (tmp_path / "saved.toml").write_bytes(saved)
    config = load_config(tmp_path / "saved.toml")
    assert (config.region, config.camera.rotation, config.camera.loop) == ("DE", 180, True)
    assert config.camera.source == str(tmp_path / "clip.mp4")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[camera]\nsorce = 'x'", "unknown key 'camera.sorce'; did you mean 'camera.source'?"),
        ("[budjet]", "did you mean 'budget'?"),
        ("[serial]\nregion = 'DE'", "unknown key 'serial.region'; did you mean 'region'?"),
        ("[budget]\nbudget_ms = 0", "budget.budget_ms"),
        ("[camera]\nrotation = 45", "camera.rotation"),
        ("[can]\nsign_id = 0x5A0", "must differ"),
        ("[can]\nsign_id = 0x800", "extended_ids"),
        ("region = 'XX'", "ISO 3166-1"),
        ("region = ", "line 1"),
        ("a = " + "[" * 5000, "config"),
        ("#" * 2**21, "over the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_mistakes_are_named(config_file, text, cause):
    with pytest.raises(SignTrackError, match=re.escape(cause)):
        load_config(config_file(text + "\n"))


def test_a_bad_key_is_one_line_and_a_failure(config_file):
    result = signtrack("run", "--config", config_file("regoin = 'DE'"))
    assert result.returncode == 1
    assert re.fullmatch(r"signtrack: config .*'regoin'; did you mean 'region'\?\n", result.stderr)


def test_defaults_keep_to_this_machine():
    config = load_config(SYSTEMD / "config.toml")
    assert config == Config()
    assert (config.publish.endpoint, config.can.channel, config.serial.port) == ("tcp://127.0.0.1:5590", None, None)


def test_every_key_is_documented():
    manual = (ROOT / "docs/configuration.md").read_text()
    assert [key for key in dotted_keys(msgspec.inspect.type_info(Config)) if f"`{key}" not in manual] == []
