"""Matrices, operations on their rows, and single instructions: what the other kernels are written in."""
