"""A small set of rated pairs."""

PAIRS = [
    ("king", "queen", "8.5"),
    ("man", "woman", "8.5"),
    ("king", "paris", "1.25"),
    ("naïve", "man", "3"),
    ("king", "dwarf", "2"),
    ("42", "w1", "0.5"),
]


def table(separator="\t", rows=PAIRS, end="\n"):
    return "".join(separator.join(row) + end for row in rows)
