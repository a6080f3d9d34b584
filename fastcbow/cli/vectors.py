"""The commands that use vectors: similar, analogy, evaluate, convert and plot."""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fastcbow.system.display import printable
from fastcbow.system.files import check_writable, format_suffix, is_compressed

from .messages import note, print_json, print_table

if TYPE_CHECKING:
    import numpy as np

    from fastcbow.vectors import Score, Vectors

Decorator = Callable[[Callable[..., None]], Callable[..., None]]

_POSITIVE = click.IntRange(min=1)
_FORMAT_BY_SUFFIX = {".bin": "binary", ".vocab": "vocabulary", ".tsv": "projector"}


def _together(*decorators: Decorator) -> Decorator:
    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


_source = click.argument("source", metavar="VECTORS")
_json = click.option("--json", "as_json", is_flag=True, help="Print JSON in place of a table.")
_infer = click.option("--infer", is_flag=True, help="Give unknown words a vector from their spelling.")
reading_options = _together(
    click.option("--binary/--text", default=None, help="The format of VECTORS.  [default: binary for .bin]"),
    click.option("--limit", type=_POSITIVE, metavar="N", help="Read only the first N words."),
    click.option("--encoding", default="utf-8", show_default=True, help="The encoding of the words."),
    click.option("--errors", default="strict", show_default=True, help="'replace' reads damaged words."),
)
ranking_options = _together(
    click.option(
        "-n", "--topn", type=_POSITIVE, default=10, show_default=True, metavar="N", help="Words to list."
    ),
    click.option("--restrict-vocab", type=_POSITIVE, metavar="N", help="Search only the first N words."),
    _json,
)


def _load(source: str, reading: dict[str, Any]) -> "Vectors":
    from fastcbow.vectors import Vectors

    return Vectors.load(source, **reading)


def _print_ranking(ranking: Sequence[tuple[str, float]], measure: str, as_json: bool) -> None:
    if as_json:
        print_json([{"word": word, measure: score} for word, score in ranking])
    else:
        print_table(["word", measure], [[printable(word), f"{score:.4f}"] for word, score in ranking])


def _term(vectors: "Vectors", word: str, infer: bool) -> "str | np.ndarray":
    from fastcbow.vectors.geometry import unit

    if not infer or word in vectors:
        return word
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # the error says it
        vector = vectors.infer(word)
    if not vector.any():
        raise ValueError(f"{word!r} shares no part of its spelling with the vocabulary, so it has no vector")
    return unit(vector)


@click.command()
@_source
@click.argument("words", metavar="WORD...", nargs=-1, required=True)
@click.option("--negative", multiple=True, metavar="WORD", help="A word to subtract. May be repeated.")
@_infer
@ranking_options
@reading_options
def similar(
    source: str,
    words: tuple[str, ...],
    negative: tuple[str, ...],
    infer: bool,
    topn: int,
    restrict_vocab: int | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """List the words nearest to a word, or to the mean of several.

    \b
    Example:
      fastcbow similar vectors.txt king
    """
    vectors = _load(source, reading)
    above, below = ([_term(vectors, word, infer) for word in side] for side in (words, negative))
    ranking = vectors.most_similar(above, below, topn, restrict_vocab=restrict_vocab)
    _print_ranking(ranking, "cosine", as_json)


@click.command()
@_source
@click.argument("words", metavar="A B C", nargs=3)
@click.option("--cosmul", is_flag=True, help="Rank by 3CosMul, not by the cosine with B - A + C.")
@ranking_options
@reading_options
def analogy(
    source: str,
    words: tuple[str, str, str],
    cosmul: bool,
    topn: int,
    restrict_vocab: int | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Complete "A is to B as C is to ...".

    \b
    Example:
      fastcbow analogy vectors.txt man king woman
    """
    vectors = _load(source, reading)
    query = vectors.most_similar_cosmul if cosmul else vectors.most_similar
    ranking = query(words[1:], words[:1], topn, restrict_vocab=restrict_vocab)
    _print_ranking(ranking, "cosmul" if cosmul else "cosine", as_json)


def _score_json(score: "Score") -> dict[str, Any]:
    fields = {
        name: getattr(score, name) for name in ("name", "measure", "value", "covered", "total", "coverage")
    }
    return fields | {"sections": [_score_json(section) for section in score.sections]}


def _print_scores(sources: Sequence[str], results: Sequence[Sequence["Score"]]) -> None:
    def row(indent: str, scores: Sequence["Score"]) -> list[str]:
        cells = [indent + printable(scores[0].name), scores[0].measure, f"{scores[0].total:,}"]
        for score in scores:
            cells += ["-" if score.value is None else f"{score.value:.4f}", f"{score.coverage:.1%}"]
        return cells

    rows = []
    for scores in zip(*results, strict=True):
        rows.append(row("", scores))
        rows += [row("  ", sections) for sections in zip(*(score.sections for score in scores), strict=True)]
    titles = ["score"] if len(sources) == 1 else sources
    heading = ["set", "measure", "items", *(cell for title in titles for cell in (title, "coverage"))]
    print_table(heading, rows, text_columns=2)


@click.command()
@_source
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option(
    "--compare", multiple=True, metavar="VECTORS", help="More vectors for the table. May be repeated."
)
@click.option(
    "--restrict-vocab",
    type=_POSITIVE,
    default=300_000,
    show_default=True,
    metavar="N",
    help="Count only the first N words as known.",
)
@click.option("--case-sensitive", is_flag=True, help="Tell upper from lower case.")
@click.option("--set-encoding", default="utf-8", show_default=True, help="The encoding of each FILE.")
@_infer
@_json
@reading_options
def evaluate(
    source: str,
    files: tuple[str, ...],
    compare: tuple[str, ...],
    restrict_vocab: int,
    case_sensitive: bool,
    set_encoding: str,
    infer: bool,
    as_json: bool,
    **reading: Any,
) -> None:
    """Score vectors on analogies and on rated word pairs.

    Each FILE holds analogies (four words a line, under ": section" lines) or pairs (two words and a
    rating). Only the items whose words are all known are scored; their share is the coverage.

    \b
    Example:
      fastcbow evaluate new.txt questions-words.txt wordsim353.tsv --compare old.txt
    """
    from fastcbow.vectors.evaluation.questions import read_set
    from fastcbow.vectors.evaluation.scoring import Examinee
    from fastcbow.vectors.geometry import lengths

    sets = [read_set(file, set_encoding) for file in files]
    sources, results = [source, *compare], []
    for name in sources:
        vectors = _load(name, reading)
        words, matrix = vectors.index_to_key[:restrict_vocab], vectors.vectors
        examinee = Examinee(words, matrix, lengths(matrix), not case_sensitive)
        results.append([examinee.score(each, vectors.infer if infer else None) for each in sets])
    if as_json:
        pairs = zip(sources, results, strict=True)
        print_json([{"vectors": name, **_score_json(score)} for name, scores in pairs for score in scores])
    else:
        _print_scores(sources, results)


def _metadata_path(output: str) -> Path:
    path = Path(output)
    packing = path.suffix if is_compressed(path) else ""
    return path.with_name(f"{Path(path.name.removesuffix(packing)).stem}.metadata.tsv{packing}")


@click.command()
@_source
@click.argument("output")
@click.option(
    "--to",
    type=click.Choice(["text", "binary", "glove", "vocabulary", "projector"]),
    help="The format of OUTPUT.  [default: by its name]",
)
@reading_options
def convert(source: str, output: str, to: str | None, **reading: Any) -> None:
    """Write vectors, or those of a saved model, in another format.

    \b
    The name of OUTPUT decides, and a further .gz, .bz2 or .xz compresses:
      NAME.bin    word2vec binary
      NAME.vocab  a line "word count" for each word of a saved model
      NAME.tsv    TensorBoard's projector, with the words in NAME.metadata.tsv
      most others word2vec text

    \b
    Example:
      fastcbow convert glove.txt vectors.bin
    """
    from fastcbow.vectors.formats.writing import check_vector_name

    if output == "-":
        raise ValueError("OUTPUT must be a path; for standard output, give /dev/stdout")
    to = to or _FORMAT_BY_SUFFIX.get(format_suffix(output), "text")
    check_writable(output)
    if to in ("text", "binary", "glove"):
        check_vector_name(output)
    vectors = _load(source, reading)
    if to == "vocabulary":
        vectors.save_vocabulary(output)
    elif to == "projector":
        vectors.save_projector(output, _metadata_path(output))
        output += f" and {_metadata_path(output)}"
    else:
        vectors.save(output, binary=to == "binary", write_header=to != "glove")
    note(f"Wrote {len(vectors):,} words to {output}")


@click.command()
@_source
@click.argument("words", metavar="[WORD]...", nargs=-1)
@click.option("-o", "--output", required=True, metavar="FILE", help="The picture: .png, .svg, .pdf or .jpg.")
@click.option(
    "-n",
    "--topn",
    type=click.IntRange(min=0),
    default=8,
    show_default=True,
    metavar="N",
    help="Neighbours of each word.",
)
@click.option("--font", help="A font's name or file, for scripts that the usual font lacks.")
@click.option("--loss", is_flag=True, help="Draw a saved model's loss by epoch, in place of words.")
@reading_options
def plot(
    source: str, words: tuple[str, ...], output: str, topn: int, font: str | None, loss: bool, **reading: Any
) -> None:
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
        from fastcbow.model import load

        load(source).plot_loss(output)
    else:
        _load(source, reading).plot(words, output, topn=topn, font=font)
    note(f"Wrote {output}")


COMMANDS = [similar, analogy, evaluate, convert, plot]
