"""Compiled loops over contiguous arrays. Callers validate; kernels trust their input."""
