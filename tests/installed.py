"""Run by the Python of a fresh installation, away from the checkout: is all of it there?"""

import json
import os
import subprocess
import sys
from importlib import metadata, resources
from pathlib import Path


def cudamend(*arguments):
    command = [Path(sys.executable).with_name("cudamend"), *arguments, "--json"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode in (0, 1), result.stderr
    return json.loads(result.stdout)


def main():
    tops = {file.parts[0] for file in metadata.files("cudamend")} - {".."}
    assert {top.partition("-")[0] for top in tops} == {"cudamend"}, tops
    report = cudamend("scan", "--python", sys.executable)
    assert [environment["python"] for environment in report["environments"]] == [sys.executable]
    example = resources.files("cudamend.resources") / "examples/1-old-cudnn-on-path.json"
    assert Path(sys.prefix) in example.parents
    assert cudamend("scan", "--from", example)["findings"][0]["code"] == "library-shadowed"
    assert cudamend("env", "set", "CUDA_HOME", "/opt/cuda", "--dry-run")["changes"]

    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    from PySide6.QtWidgets import QApplication

    from cudamend.gui import theme
    from cudamend.gui.window import Wizard

    theme.follow_system(QApplication([]))
    assert not Wizard(example).windowIcon().pixmap(16).isNull()


if __name__ == "__main__":
    main()
