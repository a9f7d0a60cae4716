"""Sampling the GPUs and the processes on them."""
