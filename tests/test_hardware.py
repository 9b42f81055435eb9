import json
import platform
import re
import shutil
import subprocess
import sys

import onnxruntime
import pytest

from edge_app.assets import HW_PROFILES, MODELS
from edge_app.config import Config, InferenceConfig
from edge_app.errors import SignTrackError
from edge_app.hardware import gpu
from edge_app.hardware.cores import crash_cause
from edge_app.hardware.machine import Machine, Sensors, identify, read_sensors
from edge_app.hardware.profiles import configure, load_profile, pick, shipped_names
from edge_app.inference import Model
from edge_app.profiling.plan import make_plan
from edge_app.profiling.trial import run_trial
from scripts.measure.observer import Observer
from tests.support import json_lines, signtrack

NAMES = ["roi", "sign_face", "post", "validator", "face_validator", "reader"]
HAS_GPU = "CUDAExecutionProvider" in onnxruntime.get_available_providers()
without_gpu = pytest.mark.skipif(HAS_GPU, reason="needs an onnxruntime without GPU providers")


def lay_out(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content)
    return root


def test_shipped_profiles_place_stages_on_cores_that_they_have():
    assert len(shipped_names()) == 7
    for profile in map(load_profile, shipped_names()):
        assert max(profile.placement.every_frame + profile.placement.detection, default=0) < profile.board.cores


@pytest.mark.parametrize(
    ("mode", "name"), [("0001", "orin-nano-15w"), ("0003", "orin-nano-7w"), ("0009", "orin-nano-7w")]
)
def test_a_jetson_is_known_by_its_module_and_the_name_of_its_mode(tmp_path, mode, name):
    files = {
        "proc/device-tree/compatible": "nvidia,p3768-0000+p3767-0005-super\0nvidia,tegra234\0",
        "var/lib/nvpmodel/status": f"pmode:{mode}",
        "etc/nvpmodel.conf": "#<\n< POWER_MODEL ID=1 NAME=25W >\n< POWER_MODEL ID=3 NAME=7W >\n",
    }
    assert pick(identify(lay_out(tmp_path, files))) == name


def test_cores_that_are_switched_off_are_named_for_the_runtimes_that_crash(tmp_path):
    files = {"proc/device-tree/compatible": "p3767-0005", "sys/devices/system/cpu/present": "0-5\n"}
    frugal = identify(lay_out(tmp_path, files | {"sys/devices/system/cpu/online": "0-2,4\n"}))
    whole = identify(lay_out(tmp_path, files | {"sys/devices/system/cpu/online": "0-5\n"}))
    assert crash_cause(frugal, "1.23.0").endswith("cores switched off, and 2 are off")
    assert crash_cause(frugal, "1.27.0") is crash_cause(whole, "1.23.0") is None
    assert crash_cause(Machine("x86_64", 2, cores_off=2), "1.23.0") is None


def test_whatever_names_that_crash_gets_there_without_importing_the_runtime():
    modules = "edge_app.cli.app, edge_app.cli.doctor, edge_app.cli.live, edge_app.setup.installation"
    script = f"import sys, {modules}; print('onnxruntime' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


def test_other_machines():
    assert pick(Machine("aarch64", 12, "p3701-0000", "MAXN")) == "agx-orin-devkit"
    assert pick(Machine("aarch64", 8, "p3701-0005", "MAXN")) == "agx-orin"
    assert (pick(Machine("aarch64", 4)), pick(Machine("x86_64", 16))) == ("arm-4core", "x86-2core")
    with pytest.raises(SignTrackError, match=r"no hardware profile 'orin'.*orin-nx"):
        load_profile("orin")


def test_sensors(tmp_path):
    zone, rail = "sys/devices/virtual/thermal/thermal_zone", "sys/bus/i2c/drivers/ina3221/1-0040/hwmon/hwmon1"
    files = {
        f"{zone}0/temp": "99500", f"{zone}0/trip_point_0_type": "passive", f"{zone}0/trip_point_0_temp": "99000",
        f"{zone}1/temp": "-256000", f"{zone}2/type": "asleep", "sys/class/hwmon/hwmon2/oc3_event_cnt": "4",
        f"{rail}/in1_label": "VDD_IN", f"{rail}/in1_input": "5000", f"{rail}/curr1_input": "1200",
        f"{rail}/in2_label": "VDD_SOC", f"{rail}/in2_input": "5000", f"{rail}/curr2_input": "300",
    }  # fmt: skip
    assert read_sensors(lay_out(tmp_path, files)) == Sensors(99.5, 6.0, 4, True)


def test_the_config_overrides_its_profile_key_by_key(config_file, tmp_path):
    shutil.copy(HW_PROFILES / "orin-nano-7w.toml", tmp_path / "mine.toml")
    config, _ = configure(config_file("hw = 'mine.toml'\n[budget]\nparticles = 100"), None, None)
    assert (config.budget.particles, config.budget.max_regions, config.inference.precision) == (100, 12, "fp16")


@without_gpu
def test_a_missing_provider_is_visible_or_fatal(limit_clip, config_file):
    with Observer("--source", limit_clip, "--hw", "orin-nx") as observer:
        assert observer.until_exit() == 0
        assert "roi is degraded" in observer.log
    (degraded,) = observer.on("health")[-1]["degraded"]
    assert degraded.startswith("roi: on CPUExecutionProvider, as tensorrt is not in this onnxruntime")
    with Observer(
        "--source", limit_clip, "--hw", "orin-nx", "--config", config_file("[inference]\nrequired = true")
    ) as observer:
        assert observer.until_exit() == 1
        assert "cuda is not in this onnxruntime" in observer.log


@pytest.mark.parametrize("name", NAMES)
def test_the_shapes_declared_to_tensorrt_are_ones_that_the_model_takes(name):
    path = MODELS / f"{name}.onnx"
    model = Model(path)
    assert gpu.agree(model, model, name, Config())
    assert not gpu.agree(model, lambda *inputs: [-output - 1 for output in model(*inputs)], name, Config())
    options = gpu.provider_options("tensorrt", path, model.input_names, Config(), fp16=True)[1]
    assert [part.split(":")[0] for part in options["trt_profile_max_shapes"].split(",")] == model.input_names


@pytest.mark.skipif(not HAS_GPU, reason="needs a GPU and onnxruntime-gpu")
@pytest.mark.parametrize("provider", gpu.PROVIDER_NAMES)
@pytest.mark.parametrize("name", NAMES)
def test_every_model_agrees_with_the_cpu_on_the_gpu(name, provider, tmp_path, monkeypatch):
    if gpu.PROVIDER_NAMES[provider] not in onnxruntime.get_available_providers():
        pytest.skip(f"this onnxruntime-gpu has no {provider}")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    path, config = MODELS / f"{name}.onnx", Config(inference=InferenceConfig([provider], "fp16", required=True))
    model, shortfall = gpu.accelerate(Model(path), path, config)
    assert (model.provider, shortfall) == (gpu.PROVIDER_NAMES[provider], None)


def test_a_budget_that_cannot_be_met_fails_and_an_estimate_says_so_everywhere(limit_clip, tmp_path):
    clip = shutil.copy(limit_clip, tmp_path / "<script>.mp4")
    html, trace = tmp_path / "report.html", tmp_path / "trace.json"
    options = ["--hw", "agx-orin", "--budget-ms", "0.05", "--seconds", "3", "--source", clip]
    result = signtrack("profile", *options, "--json", "--html", html, "--trace", trace)
    (verdict,) = json_lines(result)
    assert (result.returncode, verdict["holds"], verdict["estimate"], verdict["in_time"]) == (1, False, True, 0)
    assert verdict["bottleneck"] in ("camera", "tracker", "publisher") and verdict["stages"]["roi"]["pss_mb"] > 0
    assert "Estimate: agx-orin misses" in html.read_text() and "<script>" not in html.read_text()
    events = json.loads(trace.read_text())["traceEvents"]
    assert {event["name"] for event in events if event["ph"] == "X"} >= {"camera", "roi", "publisher"}
    assert all("estimate" in event["args"]["name"] for event in events if event["ph"] == "M")


def test_tuning_writes_a_profile_for_this_machine(limit_clip, tmp_path):
    out = tmp_path / "tuned.toml"
    options = ["profile", "--tune", "--budget-ms", "500", "--seconds", "3", "--source", limit_clip, "--out", out]
    result = signtrack(*options)
    assert result.returncode == 0, result.stdout + result.stderr
    profile = load_profile(str(out))
    assert (profile.timing.basis, profile.board.architecture, profile.budget.budget_ms) == (
        "measured",
        platform.machine(),
        500,
    )
    assert profile.is_for(identify())
    assert "exists already" in signtrack(*options).stderr


def test_a_very_slow_stage_is_given_less_work_and_not_killed_in_a_loop(limit_clip, tmp_path):
    slow = (HW_PROFILES / "arm-4core.toml").read_text().replace('"aarch64"', '"imagined"')
    (tmp_path / "slow.toml").write_text(re.sub(r"roi_slowdown = .*", "roi_slowdown = 100", slow))
    health = run_trial(make_plan(None, str(tmp_path / "slow.toml"), str(limit_clip), None, 10, None), bool).health[-1]
    assert health.shed_level > 1 and health.stages["roi"].restarts <= 1


def test_profile_names_a_bad_source():
    result = signtrack("profile", "--source", "absent.mp4")
    assert (result.returncode, result.stderr) == (1, "signtrack: absent.mp4: No such file or directory\n")


def test_doctor_passes_a_sound_setup_and_gives_a_fix_for_each_fault(limit_clip, tmp_path, config_file):
    sound = f"hw = 'x86-2core'\n[publish]\nendpoint = 'ipc://{tmp_path}/events'\n[camera]\nsource = '{limit_clip}'\n"
    result = signtrack("doctor", "--json", "--config", config_file(sound))
    assert (result.returncode, {finding["state"] for finding in json_lines(result)}) == (0, {"ok"})
    (shutil.copytree(MODELS, tmp_path / "models") / "reader.onnx").write_bytes(b"rot")
    faults = "[models]\nfolder = 'models'\n[can]\nchannel = 'can77'\n[serial]\nport = '/dev/ttyAbsent'\n"
    result = signtrack("doctor", "--json", "--config", config_file(sound.replace("limit.mp4", "absent.mp4") + faults))
    problems = {finding["check"] for finding in json_lines(result) if finding["state"] == "problem" and finding["fix"]}
    assert (result.returncode, problems) == (1, {"models", "camera", "can", "serial"})


def test_doctor_finds_clashing_packages(tmp_path, monkeypatch):
    lay_out(tmp_path, {"opencv_python-4.0.dist-info/METADATA": "Name: opencv-python\nVersion: 4.0\n"})
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert "opencv-python-headless and opencv-python overwrite each other" in signtrack("doctor").stdout
