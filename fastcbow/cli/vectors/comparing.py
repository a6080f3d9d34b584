"""The command `compare`."""

from collections.abc import Sequence
from typing import Any

import click

from fastcbow.cli.messages import note, print_json, print_table
from fastcbow.cli.options import number_option
from fastcbow.system.progress import printable

from .shared import Load, json_flag, loading_flags, restrict_flag, topn_flag


def _cells(row: dict[str, Any]) -> list[str]:
    return [
        printable(row["word"]),
        printable(" ".join(row["neighbours_a"])),
        printable(" ".join(row["neighbours_b"])),
        f"{row['cosine']:.4f}",
        f"{row['score']:.4f}",
    ]


@click.command()
@click.argument("sources", metavar="A B", nargs=2)
@number_option("--neighbours", default=4, least=0, help="Nearest words on each side.")
@topn_flag
@restrict_flag
@json_flag
@loading_flags
def compare(
    sources: Sequence[str], neighbours: int, topn: int, restrict_vocab: int | None, as_json: bool, load: Load
) -> None:
    """List the words that changed most between two sets of vectors.

    A is aligned to B by the words that they share. A word's score is how much further it moved than
    words of like frequency, and is lowered for rare words, which move by chance.

    \b
    Example:
      fastcbow compare 1990s.txt 2020s.txt
    """
    from fastcbow.vectors.alignment import changes, shared_words

    first, second = map(load, sources)
    shared = shared_words(first, second, restrict_vocab)
    rows = [change._asdict() for change in changes(first, second, shared, topn)]
    words = [row["word"] for row in rows]
    for key, vectors in {"neighbours_a": first, "neighbours_b": second}.items():
        rankings = vectors.most_similar_batch(words, topn=neighbours, restrict_vocab=restrict_vocab)
        for row, ranking in zip(rows, rankings, strict=True):
            row[key] = [word for word, _ in ranking]
    note(f"Compared {len(shared):,} shared words; A has {len(first):,}, and B has {len(second):,}")
    if as_json:
        print_json(rows)
    else:
        heading = ["word", "neighbours in A", "neighbours in B", "cosine", "score"]
        print_table(heading, map(_cells, rows), text_columns=3)
