"""The bridge to the training kernels: it lays out their memory, checks their input and launches them."""

from .engine import Engine, check_memory

__all__ = ["Engine", "check_memory"]
