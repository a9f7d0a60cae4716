"""The findings about how a framework was built."""

from collections.abc import Iterator

from cudamend.core import catalog, gpu_support, versions
from cudamend.core.checks.finding import Finding, Severity
from cudamend.core.predict.needs import needs_of, title
from cudamend.core.predict.prediction import Prediction
from cudamend.core.snapshot import Snapshot, Toolkit


def cpu_only(snapshot: Snapshot, prediction: Prediction) -> Iterator[Finding]:
    framework = prediction.framework
    if prediction.needs.cuda_build is not False:
        return
    last = catalog.last_on_windows()
    detail = f"The {framework.distribution or framework.name} package in {framework.folder} has no CUDA support."
    fix = "Install a matching set in its place."
    if framework.name == "torch":
        fix = "Install a CUDA build, with the command that pytorch.org gives for your system."
    elif snapshot.paths.windows and not versions.at_most(
        framework.version or "0", versions.short(last)
    ):
        detail += f" On Windows itself, TensorFlow {last} is the last release that has."
        fix = f"Use TensorFlow {last}, or a newer one inside WSL2. Installing CUDA will not help."
    severity: Severity = "warning" if framework.distribution == "tensorflow-cpu" else "error"
    beside_gpu_build = any(
        needs_of(snapshot, f).cuda_build for f in prediction.environment.frameworks
    )
    if not gpu_support.has_card(snapshot) or (framework.name == "torch" and beside_gpu_build):
        severity = "info"  # a CPU PyTorch is the usual way to keep it from clashing with TensorFlow
    yield Finding(
        "cpu-only-build",
        severity,
        f"This {title(framework)} can only use the CPU",
        detail,
        fix,
        prediction.environment.python,
    )


def other_compiler(snapshot: Snapshot, prediction: Prediction) -> Iterator[Finding]:
    """Custom operations must be compiled with the toolkit that the framework was built with."""
    cuda, environ, paths = prediction.needs.cuda, prediction.environ, snapshot.paths
    matching = [t for t in snapshot.toolkits if cuda and t.version == versions.short(cuda)]
    if not matching:
        return
    nvcc = (
        entry.folder
        for entry in environ.entries("PATH")
        if (folder := snapshot.folder(entry.folder)) and any("nvcc" in p for p in folder.programs)
    )
    chosen = {
        "CUDA_HOME": environ.get("CUDA_HOME"),
        "CUDA_PATH": environ.get("CUDA_PATH"),
        "The nvcc on PATH": next(nvcc, None),
    }

    def holds(toolkit: Toolkit, path: str) -> bool:
        return any(paths.contains(root, path) for root in (toolkit.path, *toolkit.aliases))

    lines = [
        f"{what} is CUDA {toolkit.version}: {path}"
        for what, path in chosen.items()
        for toolkit in snapshot.toolkits
        if path and holds(toolkit, path) and toolkit not in matching
    ]
    if lines:
        built = f"It was built with CUDA {cuda} and cuDNN {prediction.needs.cudnn or '(unknown)'}."
        yield Finding(
            "variable-problem",
            "info",
            f"Custom operations for {title(prediction.framework)} would be built with another CUDA",
            "\n".join([built, *lines, "This matters only if you compile CUDA code for it."]),
            f"Before compiling, use the toolkit in {matching[0].path}.",
            prediction.environment.python,
        )
