"""The prediction against what real TensorFlow loads, with NVIDIA's real libraries."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from cudamend.core import libraries
from tests.lab import places
from tests.lab.wine import USER_KEY, windows_path
from tests.standins.build import compiled, cudnn, plant

REPORTER = Path(__file__).with_name("report_loaded.py")
CLICKER = ("-m", "tests.lab.click_through")


def last_json(result):
    assert result.returncode == 0, result.stderr[-3000:]
    return json.loads(result.stdout.splitlines()[-1])


def compare(report, actual, key):
    """Assert that the two agree, and give the codes of the errors and warnings."""
    (framework,) = report["environments"][0]["frameworks"]
    predicted = {key(load["path"]) for load in framework["loads"] if load["loadable"]}
    names = {path: path.replace("\\", "/").rpartition("/")[2] for path in actual["loaded"]}
    loaded = {key(path) for path, name in names.items() if libraries.identify(name)}
    # A bogus front library opens nothing, and cuDNN 9 opens the rest only for a real device.
    real_front = any("cudnn_ops" in path for path in loaded)
    later = "engines|heuristic|libnvrtc" if real_front else "cudnn_|nvrtc"
    unopened = {path for path in predicted - loaded if re.search(later, path)}
    assert loaded == predicted - unopened
    return [finding["code"] for finding in report["findings"] if finding["severity"] != "info"]


class TestWindows:
    python = places.WINDOWS_TENSORFLOW / "python.exe"

    @pytest.fixture(autouse=True)
    def _setup(self, wine):
        self.wine = wine
        self.wheels = [windows_path(p) for p in sorted(places.WINDOWS_CUDA.glob("nvidia/*/bin"))]
        self.old = plant(cudnn(8005, windows=True), wine.drive / "old/cudnn64_8.dll")
        yield
        (wine.system32 / "cudnn64_8.dll").unlink(missing_ok=True)

    def judge(self):
        scan = self.wine.cudamend("scan", "--json", "--python", windows_path(self.python))
        self.report = json.loads(scan.stdout)
        overrides = "winedbg.exe=d;ucrtbase=n,b"
        self.actual = last_json(self.wine.run(self.python, REPORTER, WINEDLLOVERRIDES=overrides))
        return compare(self.report, self.actual, str.lower)

    def test_healthy(self):
        self.wine.set_path(user=self.wheels)
        assert self.judge() == []
        assert self.actual["gpus"] == 1
        assert sum("cudnn_" in path for path in self.actual["loaded"]) == 6
        versions = {
            Path(c["path"].replace("\\", "/")).name: c["version"] for c in self.report["copies"]
        }
        assert versions["cudnn64_8.dll"] == "8.9.5.29"
        assert versions["cudart64_110.dll"] == "11.8.89"
        assert versions["cublas64_11.dll"] == "11.11.3"

    def test_no_cuda(self):
        self.wine.set_path()
        assert self.judge() == ["library-missing"]
        assert self.actual["gpus"] == 0

    def test_shadowed_from_the_machines_path(self):
        self.wine.set_path(machine=[r"C:\old"], user=self.wheels)
        assert self.judge() == ["library-shadowed"]
        assert r"C:\old\cudnn64_8.dll" in self.actual["loaded"]

    def test_shadowed_from_system32(self):
        self.wine.set_path(machine=self.wheels)
        plant(self.old, self.wine.system32 / "cudnn64_8.dll")
        assert self.judge() == ["library-shadowed"]

    def test_the_wizard_mends_the_users_path_and_undoes_it(self):
        def stored_path():
            return self.wine.run("reg", "query", USER_KEY, "/v", "Path").stdout

        def click_through(task):
            result = self.wine.run(self.wine.python, *CLICKER, task, windows_path(self.python))
            assert result.returncode == 0, result.stdout + result.stderr

        self.wine.set_path(user=[r"%SystemDrive%\old", *self.wheels])
        before = stored_path()
        assert "REG_EXPAND_SZ" in before
        assert self.judge() == ["library-shadowed"]
        click_through("apply")
        assert self.judge() == []
        assert r"C:\old\cudnn64_8.dll" not in self.actual["loaded"]
        assert r"%SystemDrive%\old" in stored_path()
        click_through("undo")
        assert stored_path() == before


class TestLinux:
    python = places.LINUX_TENSORFLOW / "bin/python"

    @pytest.fixture(autouse=True)
    def _setup(self, tmp_path, screen):
        self.home, self.driver, self.stray = tmp_path, tmp_path / "driver", tmp_path / "stray"
        self.screen = screen
        for source, name in (("cuda_driver.c", "libcuda.so.1"), ("nvml.c", "libnvidia-ml.so.1")):
            plant(compiled(source, soname=name), self.driver / name)
        profile = f"export LD_LIBRARY_PATH={self.stray}:{self.driver}\nexport PYTHONPATH={places.CHECKOUT}\n"
        (self.home / ".profile").write_text(profile)
        self.stray.mkdir()

    def run(self, *command):
        """In a new login shell."""
        variables = {"HOME": self.home, "PATH": "/usr/bin:/bin", "DISPLAY": self.screen}
        shell = ["bash", "-lc", '"$@"', "bash", *command]
        return subprocess.run(shell, env=variables, capture_output=True, text=True, cwd=self.home)

    def judge(self):
        scan = self.run(
            sys.executable, "-m", "cudamend.cli", "scan", "--json", "--python", self.python
        )
        self.report, self.actual = (
            json.loads(scan.stdout),
            last_json(self.run(self.python, REPORTER)),
        )
        return compare(self.report, self.actual, os.path.realpath)

    def test_healthy(self):
        assert self.judge() == []
        assert self.actual["gpus"] == 1
        assert any("libcudnn_cnn" in path for path in self.actual["loaded"])
        (framework,) = self.report["environments"][0]["frameworks"]
        assert framework["built_with"] == {"cuda": "12.5.1", "cudnn": "9.10.0"}

    def test_the_wizard_mends_ld_library_path_and_undoes_it(self):
        def click_through(task):
            result = self.run(sys.executable, *CLICKER, task, self.python)
            assert result.returncode == 0, result.stdout + result.stderr

        old = plant(cudnn(90100), self.stray / "libcudnn.so.9")
        before = (self.home / ".profile").read_bytes()
        assert self.judge() == ["library-shadowed"]
        assert str(old) in self.actual["loaded"]
        click_through("apply")
        assert self.judge() == []
        assert str(old) not in self.actual["loaded"]
        click_through("undo")
        assert (self.home / ".profile").read_bytes() == before
        assert self.judge() == ["library-shadowed"]

    def test_a_part_under_its_full_version_wins(self):
        (front,) = places.LINUX_TENSORFLOW.glob(
            "lib/*/site-packages/nvidia/cudnn/lib/libcudnn.so.9"
        )
        (record,) = front.parents[3].glob("nvidia_cudnn_cu12-*")
        version = ".".join(record.name.split("-")[1].split(".")[:3])
        twin = plant(
            front.with_name("libcudnn_cnn.so.9"), self.stray / f"libcudnn_cnn.so.{version}"
        )
        assert self.judge() == []
        assert str(twin) in self.actual["loaded"]
