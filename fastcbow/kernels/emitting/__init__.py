"""Emitters: functions that run while a kernel compiles, and write its innermost loops as vector instructions.

Numba's own loops cannot keep chosen values in vector registers, or prefetch. An emitter is plain Python whose
arguments are stand-ins: `a * b + c` on them writes those instructions, and a Python `for` unrolls.
"""
