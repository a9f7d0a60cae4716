"""Matching sets of TensorFlow, CUDA, cuDNN and Python: a pure function of a target."""
