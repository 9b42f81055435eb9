"""The installed service on a real kernel under QEMU, with `vivid` as its camera and `vcan` as its bus.

Not in CI, as it takes some minutes of emulation. It needs root, mmdebstrap, systemd-nspawn and qemu-system-x86.
"""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.booted.system import PACKAGES, build, in_memory, run

KERNEL_PACKAGES = ("linux-image-amd64", "udev", "kmod", "v4l-utils")
# The emulated CPU is not this one, and compiling for it there would take minutes.
ANY_CPU = "NUMBA_CPU_NAME=generic"
FILES = {
    "etc/signtrack/config.toml": """
[camera]
source = "/dev/video0"
options = { input_format = "yuv420p", video_size = "320x180", framerate = 2 }
timeout_s = 5
[budget]
budget_ms = 1000
key_interval_ms = 1000
roi_pixels = 15360
[can]
channel = "vcan0"
""",
    "etc/modules-load.d/faults.conf": "vivid\nvcan\nslcan\nsch_plug\n",
    "etc/modprobe.d/faults.conf": "options vivid node_types=0x1 num_inputs=1 input_types=0\noptions vcan echo=1\n",
    "etc/systemd/system/signtrack.service.d/emulated.conf": f"[Service]\nEnvironment={ANY_CPU}\n",
    "etc/systemd/system/faults.service": """
[Unit]
Wants=multi-user.target
After=multi-user.target
SuccessAction=poweroff-force
FailureAction=poweroff-force
[Service]
ExecStart=/opt/signtrack/current/bin/python -u /srv/kernel_faults.py
StandardOutput=tty
TTYPath=/dev/ttyS0
""",
}


def make_disk(root, disk):
    build(root, "kernel", PACKAGES + KERNEL_PACKAGES)
    inside = "systemd-nspawn", "--quiet", "--register=no", "--keep-unit", "--private-network", "--console=pipe"
    run(*inside, "--setenv", ANY_CPU, "--directory", root, "/srv/bundle/install.sh", "--can", "can0:250000")
    for name, content in FILES.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(content)
    shutil.copy(Path(__file__).with_name("kernel_faults.py"), root / "srv")
    run("mke2fs", "-q", "-t", "ext4", "-d", root, disk, "4G")


@pytest.fixture
def folder(tmp_path):
    with in_memory(tmp_path / "machine") as path:
        yield path


@pytest.mark.timeout(2400)
def test_the_service_outlives_every_fault_of_its_camera_and_its_bus(folder, tmp_path):
    root, disk, console = folder / "root", folder / "disk", tmp_path / "console"
    make_disk(root, disk)
    (kernel,), (initrd,) = root.glob("boot/vmlinuz-*"), root.glob("boot/initrd.img-*")
    arguments = (
        "root=/dev/vda rw console=ttyS0 quiet systemd.unit=faults.service systemd.mask=serial-getty@ttyS0.service"
    )
    machine = [
        "-accel",
        "tcg",
        "-cpu",
        "max",
        "-smp",
        "2",
        "-m",
        "2G",
        "-nic",
        "none",
        "-display",
        "none",
        "-no-reboot",
    ]
    disks = ["-kernel", kernel, "-initrd", initrd, "-drive", f"file={disk},format=raw,if=virtio"]
    command = ["qemu-system-x86_64", *machine, *disks, "-append", arguments, "-serial", f"file:{console}"]
    subprocess.run(command, check=True, timeout=1500)
    said = console.read_text(errors="replace")
    print(said)
    assert "every fault was survived" in said
