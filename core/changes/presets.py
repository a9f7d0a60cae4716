"""Common edits, ready made."""

from cudamend.core import variables
from cudamend.core.changes.change import Suggestion
from cudamend.core.checks.entries import marked
from cudamend.core.snapshot import Gpu, Operation, Snapshot, Toolkit
from cudamend.core.variables import Environ


def use_toolkit(snapshot: Snapshot, toolkit: Toolkit) -> Suggestion:
    paths = snapshot.paths
    root = "CUDA_PATH" if paths.windows else "CUDA_HOME"
    roots = dict.fromkeys(
        [root, *filter(Environ(snapshot.variables, paths).get, ("CUDA_HOME", "CUDA_PATH"))]
    )
    operations = [Operation("set", name, toolkit.path) for name in roots]
    operations.append(Operation("first", "PATH", paths.join(toolkit.path, "bin")))
    operations += [
        Operation("first", paths.loader_variable, f) for f in toolkit.library_folders[::-1]
    ]
    return Suggestion(
        f"Use the CUDA {toolkit.version or ''}".strip() + " toolkit",
        f"Points {root} at {toolkit.path}, and puts its folders first among your own entries.",
        tuple(operations),
    )


def tidy(snapshot: Snapshot) -> Suggestion:
    """The user's CUDA entries that do nothing. Other programs' entries are not ours to judge."""
    paths, environ = snapshot.paths, Environ(snapshot.variables, snapshot.paths)
    operations: list[Operation] = []
    for name in dict.fromkeys([paths.loader_variable, "PATH"]):
        items = marked(snapshot, environ, name)
        machines = {paths.key(i.entry.folder) for i in items if i.entry.scope == "machine"}
        handled = set()
        for item in items:
            raw, key = item.entry.raw, paths.key(item.entry.folder)
            # An entry that expands to several folders cannot be removed one folder at a time.
            whole = (
                sum(
                    other.entry.raw == raw and other.entry.folder != item.entry.folder
                    for other in items
                )
                == 0
            )
            if item.entry.scope != "user" or not item.about_cuda or key in handled or not whole:
                continue
            if "dead" in item.marks or key in machines:
                operations.append(Operation("remove", name, raw))
            elif "quoted" in item.marks and paths.is_absolute(item.entry.folder.strip('"')):
                plain = raw.replace('"', "")
                operations += [
                    Operation("last", name, plain),
                    Operation("before", name, plain, raw),
                ]
                operations.append(Operation("remove", name, raw))
            elif "doubled" in item.marks:
                operations.append(Operation("once", name, raw))
            else:
                continue
            handled.add(key)
    for name, value in environ.values.items():
        folder = snapshot.folder(value) if variables.names_folder(name) else None
        if folder and folder.state == "missing" and environ.entries(name)[0].scope == "user":
            operations.append(Operation("unset", name))
    return Suggestion(
        "Tidy old CUDA entries",
        "Drops your CUDA entries that are dead or doubled. This brings order, and cures no error.",
        tuple(operations),
    )


def memory_growth() -> Suggestion:
    return Suggestion(
        "Let TensorFlow take GPU memory as it needs it",
        "TensorFlow 1.14 and later then leave room for other programs, and do not take it all at once.",
        (Operation("set", "TF_FORCE_GPU_ALLOW_GROWTH", "true"),),
    )


def choose_gpu(gpu: Gpu, index: int) -> Suggestion:
    # CUDA numbers the cards in another order than the driver does; a UUID means one card to both.
    operations = [Operation("set", "CUDA_VISIBLE_DEVICES", gpu.uuid or str(index))]
    operations += [] if gpu.uuid else [Operation("set", "CUDA_DEVICE_ORDER", "PCI_BUS_ID")]
    return Suggestion(
        f"Use only GPU {index}, the {gpu.name or 'unnamed card'}",
        "Hides the other GPUs from every CUDA program.",
        tuple(operations),
    )


def cpu_only() -> Suggestion:
    return Suggestion(
        "Use the CPU only",
        "Hides every GPU from every CUDA program.",
        (Operation("set", "CUDA_VISIBLE_DEVICES", "-1"),),
    )
