"""How to start working in a new environment."""

import shlex

from cudamend.core.changes.change import EnvironmentChange
from cudamend.core.paths import PathRules

# A listed GPU proves nothing: only a convolution makes cuDNN work.
_CELL = """import sys, tensorflow as tf
with tf.device("/GPU:0"):
    result = tf.nn.conv2d(tf.ones([1, 8, 8, 3]), tf.ones([3, 3, 3, 4]), [1, 1, 1, 1], "SAME")
if not tf.executing_eagerly():
    (tf if hasattr(tf, "Session") else tf.compat.v1).Session().run(result)
print(sys.executable, tf.__version__, result.device)"""


def ways(change: EnvironmentChange, paths: PathRules) -> list[tuple[str, str]]:
    """Each instruction, with the text to copy for it."""
    if change.conda:
        activate = f'conda activate "{change.prefix}"'
    elif paths.windows:
        activate = f'"{paths.join(change.prefix, "Scripts/activate.bat")}"'
    else:
        activate = f"source {shlex.quote(paths.join(change.prefix, 'bin/activate'))}"
    return [
        ("In a Command Prompt, run:" if paths.windows else "In a terminal, run:", activate),
        (
            "In VS Code: Python: Select Interpreter, then Enter interpreter path. "
            "In PyCharm: Add Interpreter, then Select existing. Give either:",
            change.python,
        ),
        ("In Jupyter: Kernel, then Change Kernel, and choose:", change.kernel_title),
        ("Paste this there. It should name this Python, and end in GPU:0.", _CELL),
    ]
