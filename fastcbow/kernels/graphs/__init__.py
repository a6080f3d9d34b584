"""The compiled parts of walking on a graph."""
