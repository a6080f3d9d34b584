"""The commands that use vectors and saved models."""

import dataclasses
import functools
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import fastcbow
from fastcbow.system.files import check_writable, compression_suffix, format_suffix, reading, shown
from fastcbow.system.progress import printable

from .messages import note, print_json, print_table
from .options import number_option
from .outputs import is_one_of

if TYPE_CHECKING:
    from fastcbow.vectors import Vectors
    from fastcbow.vectors.evaluation.scoring import Score

Load = Callable[[str], "Vectors"]

_FORMAT_BY_SUFFIX = {".bin": "binary", ".vocab": "vocabulary", ".tsv": "projector"}


def _read_words(_: click.Context, __: click.Parameter, path: str | None) -> list[str] | None:
    if path is None:
        return None
    try:
        with reading(path) as stream:
            lines = [line.decode("utf-8-sig").strip(" \t") for line in stream.read().splitlines()]
    except UnicodeDecodeError:
        raise ValueError(f"{shown(path)} is not valid UTF-8; save it as that") from None
    if not any(lines):
        raise ValueError(f"{shown(path)} is empty; --among needs a word a line")
    return list(filter(None, lines))


_source = click.argument("source", metavar="VECTORS")
_json = click.option("--json", "as_json", is_flag=True, help="Print JSON in place of a table.")
_infer = click.option("--infer", is_flag=True, help="Give unknown words a vector from their spelling.")
_topn = number_option("-n", "--topn", default=10, help="Words to list.")
_restrict = number_option("--restrict-vocab", help="Search only the first N words.")
_among = click.option(
    "--among", metavar="FILE", callback=_read_words, help="Rank only the words in FILE, one a line."
)


def _loading(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options of `Vectors.load`. The command gets them as one function, `load`."""

    @click.option("--binary/--text", default=None, help="The format of VECTORS.  [default: binary for .bin]")
    @number_option("--limit", help="Read only the first N words.")
    @click.option("--encoding", default="utf-8", show_default=True, help="The encoding of the words.")
    @click.option("--errors", default="strict", show_default=True, help="'replace' reads damaged words.")
    @functools.wraps(command)
    def run(binary: bool | None, limit: int | None, encoding: str, errors: str, **others: Any) -> None:
        command(load=lambda path: fastcbow.Vectors.load(path, binary, limit, encoding, errors), **others)

    return run


def _print_ranking(ranking: Sequence[tuple[str, float]], measure: str, as_json: bool) -> None:
    if as_json:
        print_json([{"word": word, measure: score} for word, score in ranking])
    else:
        print_table(["word", measure], [[printable(word), f"{score:.4f}"] for word, score in ranking])


def _inferred(vectors: "Vectors", word: str) -> Any:
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # the error says it
        vector = vectors.infer(word)
    if not vector.any():
        raise ValueError(f"{word!r} shares no part of its spelling with the vocabulary, so it has no vector")
    return vector / (vector @ vector) ** 0.5


@click.command()
@_source
@click.argument("words", metavar="[WORD]...", nargs=-1)
@click.option("--negative", multiple=True, metavar="WORD", help="A word to subtract. May be repeated.")
@click.option("--all", "every", is_flag=True, help="Write a table of every word's neighbours, to -o.")
@click.option("-o", "--output", metavar="FILE", help="The table of --all: .csv or .tsv.")
@_infer
@_topn
@_among
@_restrict
@_json
@_loading
def similar(
    source: str, words: tuple[str, ...], load: Load, every: bool, output: str | None, **search: Any
) -> None:
    """List the words nearest to a word, or to the mean of several.

    VECTORS is a word2vec, fastText .vec or GloVe file, or a saved model.

    \b
    Examples:
      fastcbow similar vectors.txt king
      fastcbow similar items.bin --all --among in-stock.txt -o neighbours.csv
    """
    negative, infer, as_json = map(search.pop, ("negative", "infer", "as_json"))
    if every and output and not (words or negative or as_json):
        check_writable(output)
        if is_one_of(Path(output).expanduser(), [source]):
            raise ValueError(f"{output} is also the input; give the table a name of its own")
        vectors = load(source)
        vectors.save_neighbours(output, **search)
        note(f"Wrote the neighbours of {len(vectors):,} words to {output}")
    elif words and not (every or output):
        vectors = load(source)
        above, below = (
            [_inferred(vectors, w) if infer and w not in vectors else w for w in s] for s in (words, negative)
        )
        _print_ranking(vectors.most_similar(above, below, **search), "cosine", as_json)
    else:
        raise click.UsageError("give either words, or --all -o FILE, which takes no --negative or --json")


@click.command()
@_source
@click.argument("words", metavar="A B C", nargs=3)
@click.option("--cosmul", is_flag=True, help="Rank by 3CosMul, not by the cosine with B - A + C.")
@_topn
@_among
@_restrict
@_json
@_loading
def analogy(
    source: str, words: Sequence[str], load: Load, cosmul: bool, as_json: bool, **search: Any
) -> None:
    """Complete "A is to B as C is to ...".

    \b
    Example:
      fastcbow analogy vectors.txt man king woman
    """
    vectors = load(source)
    query = vectors.most_similar_cosmul if cosmul else vectors.most_similar
    _print_ranking(query(words[1:], words[:1], **search), "cosmul" if cosmul else "cosine", as_json)


@click.command()
@click.argument("model")
@click.argument("text")
@_topn
@_among
@_json
def fill(model: str, text: str, as_json: bool, **search: Any) -> None:
    """List the likeliest words or items for a blank.

    MODEL is a file from `fastcbow train --model`. The blank in TEXT is two or more underscores.

    \b
    Example:
      fastcbow fill model.safetensors "The king ____ the dwarf."
    """
    _print_ranking(fastcbow.load(model).fill(text, **search), "probability", as_json)


@click.command()
@click.argument("sources", metavar="A B", nargs=2)
@number_option("--neighbours", default=4, least=0, help="Nearest words on each side.")
@_topn
@_restrict
@_json
@_loading
def compare(
    sources: Sequence[str], load: Load, neighbours: int, topn: int, restrict_vocab: int | None, as_json: bool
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
    for key, side in ("neighbours_a", first), ("neighbours_b", second):
        rankings = side.most_similar_batch(
            [row["word"] for row in rows], neighbours, restrict_vocab=restrict_vocab
        )
        for row, ranking in zip(rows, rankings, strict=True):
            row[key] = [word for word, _ in ranking]
    note(f"Compared {len(shared):,} shared words; A has {len(first):,}, and B has {len(second):,}")
    if as_json:
        return print_json(rows)
    cells = [
        [*map(printable, (word, " ".join(a), " ".join(b))), f"{cosine:.4f}", f"{score:.4f}"]
        for word, score, cosine, a, b in map(dict.values, rows)
    ]
    print_table(["word", "neighbours in A", "neighbours in B", "cosine", "score"], cells, text_columns=3)


def _score_json(score: "Score") -> dict[str, Any]:
    sections = list(map(_score_json, score.sections))
    return dataclasses.asdict(score) | {"coverage": score.coverage, "sections": sections}


def _score_rows(scores: Sequence["Score"], indent: str = "") -> Iterator[list[str]]:
    """The row of one set, with two columns for each of the vectors, and then those of its sections."""
    cells = [indent + printable(scores[0].name), scores[0].measure, f"{scores[0].total:,}"]
    for score in scores:
        cells += ["-" if score.value is None else f"{score.value:.4f}", f"{score.coverage:.1%}"]
    yield cells
    for sections in zip(*(score.sections for score in scores), strict=True):
        yield from _score_rows(sections, "  ")


@click.command()
@_source
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option(
    "--compare", multiple=True, metavar="VECTORS", help="More vectors for the table. May be repeated."
)
@number_option("--restrict-vocab", default=300_000, help="Count only the first N words as known.")
@click.option("--case-sensitive", is_flag=True, help="Tell upper from lower case.")
@click.option("--set-encoding", default="utf-8", show_default=True, help="The encoding of each FILE.")
@_infer
@_json
@_loading
def evaluate(
    source: str, files: Sequence[str], load: Load, compare: Sequence[str], as_json: bool, **options: Any
) -> None:
    """Score vectors on analogies and on rated word pairs.

    Each FILE holds analogies (four words a line, under ": section" lines) or pairs (two words and a
    rating). Only the questions whose words are all known are scored; their share is the coverage.

    \b
    Example:
      fastcbow evaluate new.txt questions-words.txt wordsim353.tsv --compare old.txt
    """
    options.update(encoding=options.pop("set_encoding"), case_insensitive=not options.pop("case_sensitive"))
    sources = [source, *compare]
    results = [[vectors.evaluate(file, **options) for file in files] for vectors in map(load, sources)]
    if as_json:
        pairs = zip(sources, results, strict=True)
        print_json([{"vectors": name, **_score_json(score)} for name, scores in pairs for score in scores])
    else:
        titles = [cell for title in (sources if compare else ["score"]) for cell in (title, "coverage")]
        rows = [row for scores in zip(*results, strict=True) for row in _score_rows(scores)]
        print_table(["set", "measure", "items", *titles], rows, text_columns=2)


@click.command()
@_source
@click.argument("output")
@click.option(
    "--to",
    type=click.Choice(["text", "binary", "glove", "vocabulary", "projector"]),
    help="The format of OUTPUT.  [default: by its name]",
)
@_loading
def convert(source: str, output: str, to: str | None, load: Load) -> None:
    """Write vectors, or those of a saved model, in another format.

    \b
    The name of OUTPUT decides, and a further .gz, .bz2, .xz or .zst compresses:
      NAME.bin    word2vec binary
      NAME.vocab  a line "word count" for each word of a saved model
      NAME.tsv    TensorBoard's projector, with the words in NAME.metadata.tsv
      most others word2vec text

    \b
    Example:
      fastcbow convert glove.txt vectors.bin
    """
    from fastcbow.vectors.saving import check_vector_name

    if output == "-":
        raise ValueError("OUTPUT must be a path; for standard output, give /dev/stdout")
    to = to or _FORMAT_BY_SUFFIX.get(format_suffix(output), "text")
    check_writable(output)
    if to in ("text", "binary", "glove"):
        check_vector_name(output)
    vectors = load(source)
    if to == "vocabulary":
        vectors.save_vocabulary(output)
    elif to == "projector":
        compression = Path(output).suffix if compression_suffix(output) else ""
        metadata = Path(output.removesuffix(compression)).with_suffix(f".metadata.tsv{compression}")
        vectors.save_projector(output, metadata)
        output += f" and {metadata}"
    else:
        vectors.save(output, binary=to == "binary", write_header=to != "glove")
    note(f"Wrote {len(vectors):,} words to {output}")


@click.command()
@_source
@click.argument("words", metavar="[WORD]...", nargs=-1)
@click.option("-o", "--output", required=True, metavar="FILE", help="The picture: .png, .svg, .pdf or .jpg.")
@number_option("-n", "--topn", default=8, least=0, help="Neighbours of each word.")
@click.option("--font", help="A font's name or file, for scripts that the usual font lacks.")
@click.option("--loss", is_flag=True, help="Draw a saved model's loss by epoch, in place of words.")
@_loading
def plot(source: str, words: Sequence[str], load: Load, output: str, loss: bool, **options: Any) -> None:
    """Draw a map of words and their neighbours, or a model's loss.

    \b
    Examples:
      fastcbow plot vectors.txt king paris monday -o map.png
      fastcbow plot model.safetensors --loss -o loss.png
    """
    if loss == bool(words):
        raise click.UsageError("give either the words to draw, or --loss")
    check_writable(output)
    if loss:
        fastcbow.load(source).plot_loss(output)
    else:
        load(source).plot(words, output, **options)
    note(f"Wrote {output}")


COMMANDS = [similar, analogy, fill, compare, evaluate, convert, plot]
