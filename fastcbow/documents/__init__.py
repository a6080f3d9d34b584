"""The table that gives documents their vectors: a row for each word, which `Model.embed` adds up.

In the order of a run: `passages` cuts and counts the documents, `start` makes a first table, `trainer` improves
it, and `summing` uses it. Importing any of them loads Numba.
"""
