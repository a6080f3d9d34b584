"""The commands `similar` and `analogy`."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fastcbow.cli.messages import note
from fastcbow.cli.outputs import is_one_of
from fastcbow.system.files import check_writable

from .shared import (
    Load,
    among_flag,
    infer_flag,
    json_flag,
    loading_flags,
    print_ranking,
    restrict_flag,
    topn_flag,
    vectors_argument,
)

if TYPE_CHECKING:
    from fastcbow.vectors import Vectors


def _word_or_inferred(vectors: "Vectors", word: str) -> Any:
    """Return a known word as it is, and for an unknown one a vector of length 1 from its spelling."""
    if word in vectors:
        return word
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # the error below says it
        vector = vectors.infer(word)
    if not vector.any():
        raise ValueError(f"{word!r} shares no part of its spelling with the vocabulary, so it has no vector")
    return vector / (vector @ vector) ** 0.5


def _write_neighbours(source: str, output: str, load: Load, search: dict[str, Any]) -> None:
    check_writable(output)
    if is_one_of(Path(output).expanduser(), [source]):
        raise ValueError(f"{output} is also the input; give the table a name of its own")
    vectors = load(source)
    vectors.save_neighbours(output, **search)
    note(f"Wrote the neighbours of {len(vectors):,} keys to {output}")


@click.command()
@vectors_argument
@click.argument("words", metavar="[WORD]...", nargs=-1)
@click.option("--negative", multiple=True, metavar="WORD", help="A word to subtract. May be repeated.")
@click.option("--all", "every_word", is_flag=True, help="Write a table of every word's neighbours, to -o.")
@click.option("-o", "--output", metavar="FILE", help="The table of --all: .csv or .tsv.")
@infer_flag
@topn_flag
@among_flag
@restrict_flag
@json_flag
@loading_flags
def similar(
    source: str,
    words: Sequence[str],
    negative: Sequence[str],
    every_word: bool,
    output: str | None,
    infer: bool,
    as_json: bool,
    load: Load,
    **search: Any,
) -> None:
    """List the words nearest to a word, or to the mean of several.

    VECTORS is a file of word2vec, fastText, GloVe or gensim, a table of vectors, or a saved model.

    \b
    Examples:
      fastcbow similar vectors.txt king
      fastcbow similar items.bin --all --among in-stock.txt -o neighbours.csv
    """
    if every_word and output and not (words or negative or as_json):
        _write_neighbours(source, output, load, search)
        return
    if every_word or output or not words:
        raise click.UsageError("give either words, or --all -o FILE, which takes no --negative or --json")
    vectors = load(source)
    if infer:
        words = [_word_or_inferred(vectors, word) for word in words]
        negative = [_word_or_inferred(vectors, word) for word in negative]
    ranking = vectors.most_similar(positive=list(words), negative=list(negative), **search)
    print_ranking(ranking, measure="cosine", as_json=as_json)


@click.command()
@vectors_argument
@click.argument("words", metavar="A B C", nargs=3)
@click.option("--cosmul", is_flag=True, help="Rank by 3CosMul, not by the cosine with B - A + C.")
@topn_flag
@among_flag
@restrict_flag
@json_flag
@loading_flags
def analogy(
    source: str, words: Sequence[str], cosmul: bool, as_json: bool, load: Load, **search: Any
) -> None:
    """Complete "A is to B as C is to ...".

    \b
    Example:
      fastcbow analogy vectors.txt man king woman
    """
    a, b, c = words
    vectors = load(source)
    query = vectors.most_similar_cosmul if cosmul else vectors.most_similar
    ranking = query(positive=[b, c], negative=[a], **search)
    print_ranking(ranking, measure="cosmul" if cosmul else "cosine", as_json=as_json)
