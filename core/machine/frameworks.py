"""What an installed TensorFlow or PyTorch says of itself, read without running any of it."""

import ast
import contextlib
import os
import re
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from cudamend.core import versions
from cudamend.core.machine import packages, reading
from cudamend.core.snapshot import Framework, Package

_TENSORFLOW_BINARY = (
    r"_pywrap_tensorflow(_internal)?\.(so|pyd)",
    r"libtensorflow_framework\.so(\.\d+)?",
)
_TORCH_BINARY = (
    r"libtorch_global_deps\.so",
    r"(lib)?(torch|torch_cuda(_cu|_cpp|_linalg)?|c10_cuda|caffe2_gpu)\.(so|dll)",
)
OWN_BINARY = re.compile("|".join(_TENSORFLOW_BINARY + _TORCH_BINARY))

_TENSORFLOW_DISTRIBUTION = re.compile(r"(tensorflow|tf-nightly)(-(gpu|cpu|intel|rocm|directml))?")
_STEMS = ("cudart", "cublas", "cufft", "curand", "cusolver", "cusparse", "cudnn")


def find(site_packages: Iterable[Path]) -> tuple[Framework, ...]:
    """The first of each framework along the import path, as Python would take it."""
    found: dict[str, Framework] = {}
    for site in site_packages:
        for name, read in (("tensorflow", _tensorflow), ("torch", _torch)):
            if name not in found and (framework := read(site)):
                found[name] = framework
    return tuple(found[name] for name in sorted(found))


def _tensorflow(site: Path) -> Framework | None:
    folder = site / "tensorflow"
    # Releases 1.15 to 2.1 keep their files in a second package.
    core = site / "tensorflow_core" if os.path.isdir(site / "tensorflow_core/python") else folder
    info = _assignments(core / "python/platform/build_info.py")
    if not info and not os.path.isfile(folder / "__init__.py"):
        return None
    if isinstance(info.get("build_info"), dict):
        info = info["build_info"]
    package, *earlier = _distributions(site) or [None]
    cuda = info.get("cuda_version") or info.get("cuda_version_number")
    cuda_build = info.get("is_cuda_build", True if cuda else None)
    framework = Framework(
        name="tensorflow",
        version=package.version if package else None,
        folder=str(folder),
        distribution=package.name if package else None,
        overwritten=tuple(other.name for other in earlier if other),
        cuda_build=None if cuda_build is None else bool(cuda_build),
        binaries=_binaries([core / "python", core], _TENSORFLOW_BINARY),
    )
    return _with_cuda_facts(framework, info, core / "include") if cuda_build else framework


def _distributions(site: Path) -> Sequence[Package | None]:
    """Newest first. They all unpack into one folder, so the last one's files remain."""
    records = packages.distributions(site, "tensorflow") + packages.distributions(site, "tf_")
    ours = [pair for pair in records if _TENSORFLOW_DISTRIBUTION.fullmatch(pair[0].name)]
    return [package for package, _ in sorted(ours, key=lambda pair: -pair[1].lstat().st_mtime)]


def _with_cuda_facts(framework: Framework, info: dict[str, Any], include: Path) -> Framework:
    config = _defines(include / "external/local_config_cuda/cuda/cuda/cuda_config.h")
    header = _defines(include / "third_party/gpus/cudnn/include/cudnn_version.h")
    exact = [header.get(f"CUDNN_{part}", "") for part in ("MAJOR", "MINOR", "PATCHLEVEL")]
    cuda = config.get("TF_CUDA_VERSION") or info.get(
        "cuda_version", info.get("cuda_version_number")
    )
    cudnn = config.get("TF_CUDNN_VERSION") or info.get(
        "cudnn_version", info.get("cudnn_version_number")
    )
    suffixes = {stem: _suffix(config.get(f"TF_{stem.upper()}_VERSION")) for stem in _STEMS}
    suffixes["cudnn"] = _suffix(cudnn)
    targets = str(info.get("cuda_compute_capabilities", ""))
    sass = re.findall(r"(?:sm|compute)_(\d+)(\d)", targets)
    ptx = re.findall(r"compute_(\d+)(\d)", targets)
    return replace(
        framework,
        cuda=_cuda_version(cuda),
        cudnn=".".join(exact) if all(map(str.isdecimal, exact)) else _suffix(cudnn) or None,
        suffixes={stem: suffix for stem, suffix in suffixes.items() if suffix},
        sass=tuple(map(".".join, sass)),
        ptx=min(map(".".join, ptx), key=versions.numbers, default=None),
    )


def _suffix(value: object) -> str:
    suffix = str(value).removeprefix("64_")
    return suffix if re.fullmatch(r"\d[\d.]*", suffix) else ""


def _cuda_version(value: object) -> str | None:
    """Windows builds write 11.2 as "64_112"."""
    digits = _suffix(value)
    if str(value).startswith("64_") and re.fullmatch(r"[7-9]\d|\d{3}", digits):
        return f"{digits[:-1]}.{digits[-1]}"
    return digits or None


def _torch(site: Path) -> Framework | None:
    folder = site / "torch"
    info = _assignments(folder / "version.py")
    if not info and not os.path.isfile(folder / "__init__.py"):
        return None
    package, record = next(iter(packages.distributions(site, "torch-")), (None, None))
    metadata = reading.text(record / "METADATA") if record else ""
    cudnn = re.search(r"^Requires-Dist: nvidia-cudnn\S*? ?\(?==([\d.]+)", metadata, re.MULTILINE)
    version = info.get("__version__") or (package.version if package else None)
    cuda = _suffix(info.get("cuda")) or None
    return Framework(
        name="torch",
        version=str(version) if version else None,
        folder=str(folder),
        distribution="torch",
        cuda_build=bool(cuda) if "cuda" in info else None,
        cuda=cuda,
        cudnn=cudnn[1] if cudnn and cuda else None,
        binaries=_binaries([folder / "lib"], _TORCH_BINARY),
    )


def _binaries(folders: list[Path], patterns: tuple[str, ...]) -> tuple[str, ...]:
    files = [
        file for folder in folders for file in reading.matches(folder, "*.so*", "*.[dp][ly][ld]")
    ]
    return tuple(str(f) for pattern in patterns for f in files if re.fullmatch(pattern, f.name))


def _defines(header: Path) -> dict[str, str]:
    pairs = re.findall(r"^#define[ \t]+(\w+)[ \t]+(.+)", reading.text(header), re.MULTILINE)
    return {name: value.strip().strip('"') for name, value in pairs}


def _assignments(module: Path) -> dict[str, Any]:
    """The literal values that a module assigns at its top level."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # old files hold Windows paths with bad escapes
            statements = ast.parse(reading.text(module)).body
    except (SyntaxError, ValueError, RecursionError):
        return {}
    values: dict[str, Any] = {}
    for statement in statements:
        match statement:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                with contextlib.suppress(ValueError, TypeError):
                    if isinstance(value, ast.Call) and value.args:  # OrderedDict([...])
                        values[name] = dict(ast.literal_eval(value.args[0]))
                    elif value is not None:
                        values[name] = ast.literal_eval(value)
    return values
