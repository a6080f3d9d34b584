"""Kernels that count the words of documents, sum their rows, and train those rows."""
