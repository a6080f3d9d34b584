"""Vector instructions, rows in registers, and atomic counters: what the other kernels are written in."""
