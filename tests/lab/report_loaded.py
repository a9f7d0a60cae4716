"""Run by a Python that has TensorFlow: list the GPUs, then print every file that got loaded."""

import ctypes
import json
import sys

import tensorflow as tf

gpus = tf.config.list_physical_devices("GPU")
windows = sys.platform == "win32"
try:
    cudnn = ctypes.CDLL("cudnn64_8.dll", winmode=0) if windows else ctypes.CDLL("libcudnn.so.9")
except OSError:
    cudnn = None
# No kernel can run here, but these make cuDNN open its parts as a convolution would.
eighth = [f"{part}{use}" for part in ("Ops", "Cnn", "Adv") for use in ("Infer", "Train")]
for part in eighth if windows else ("Graph", "Ops", "Cnn", "Adv"):
    getattr(cudnn, f"cudnn{part}VersionCheck", int)()

if windows:
    kernel = ctypes.WinDLL("kernel32")
    modules, size = (ctypes.c_void_p * 2048)(), ctypes.c_uint32()
    kernel.K32EnumProcessModules(
        ctypes.c_void_p(-1), modules, ctypes.sizeof(modules), ctypes.byref(size)
    )
    loaded, name = [], ctypes.create_unicode_buffer(1024)
    for module in modules[: size.value // 8]:
        kernel.GetModuleFileNameW(ctypes.c_void_p(module), name, len(name))
        loaded.append(name.value)
else:
    with open("/proc/self/maps") as maps:
        loaded = sorted({line.split(None, 5)[-1].strip() for line in maps})
print(json.dumps({"gpus": len(gpus), "loaded": loaded}))
