"""The thin Python layer over the engine: how a run starts, goes through its epochs, and is kept safe."""

from .backend import Backend, local_backend
from .job import Job
from .stages import Result, carry_out

__all__ = ["Backend", "Job", "Result", "carry_out", "local_backend"]
