"""The command that compares two spaces of vectors."""

from typing import Any

import click

from fastcbow.system.display import printable

from .messages import note, print_json, print_table
from .vectors import ranking_options, reading_options


@click.command()
@click.argument("sources", metavar="A B", nargs=2)
@click.option(
    "--neighbours",
    type=click.IntRange(min=0),
    default=4,
    show_default=True,
    metavar="N",
    help="Nearest words on each side.",
)
@ranking_options
@reading_options
def compare(
    sources: tuple[str, str],
    neighbours: int,
    topn: int,
    restrict_vocab: int | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """List the words that changed most between two sets of vectors.

    A is turned onto B by the words that they share. A word's score is how much further it moved than
    words of like frequency, and is lowered for rare words, which move by chance.

    \b
    Example:
      fastcbow compare 1990s.txt 2020s.txt
    """
    from fastcbow.vectors import Vectors
    from fastcbow.vectors.alignment import changes, shared_words

    first, second = (Vectors.load(source, **reading) for source in sources)
    shared = shared_words(first.index_to_key[:restrict_vocab], second.index_to_key[:restrict_vocab])
    found = changes(first, second, shared, topn)
    words = [change.word for change in found]
    in_a, in_b = (
        [
            [word for word, _ in ranking]
            for ranking in side.most_similar_batch(words, neighbours, restrict_vocab=restrict_vocab)
        ]
        for side in (first, second)
    )
    rows = zip(found, in_a, in_b, strict=True)
    note(f"Compared {len(shared):,} shared words; A has {len(first):,}, and B has {len(second):,}")
    if as_json:
        print_json([{**change._asdict(), "neighbours_a": a, "neighbours_b": b} for change, a, b in rows])
    else:
        cells = [
            [*map(printable, (word, " ".join(a), " ".join(b))), f"{cosine:.4f}", f"{score:.4f}"]
            for (word, score, cosine), a, b in rows
        ]
        print_table(["word", "neighbours in A", "neighbours in B", "cosine", "score"], cells, text_columns=3)
