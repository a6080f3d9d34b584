"""The command `embed`."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

import fastcbow
from fastcbow.options import Reading, checked
from fastcbow.system.files import check_writable

from .messages import counted, note
from .options import GroupedCommand, flags_of
from .outputs import is_read
from .training import source_of

_FIXED_BY_THE_MODEL = ("tokenizer", "phrases", "phrase_threshold", "phrase_min_count")


@flags_of(Reading, without=_FIXED_BY_THE_MODEL)
@click.command(cls=GroupedCommand)
@click.argument("model")
@click.argument("source", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    required=True,
    metavar="FILE",
    help="The vectors: a table for .csv, .tsv or .parquet, word2vec binary for .bin, and otherwise word2vec text.",
)
@click.option(
    "--id-field", metavar="NAME", help="The key or column of each document's id.  [default: its file and row]"
)
def embed(model: str, source: tuple[str, ...], output: str, id_field: str | None, **flags: Any) -> None:
    """Write a vector for each document, under its id.

    MODEL is a saved model, best one of --preset documents. SOURCE is anything that train reads. A document is a
    record; in a folder, an archive or several text files, a file; and in a single text file, a line or paragraph.

    \b
    Example:
      fastcbow train articles.jsonl --preset documents --model articles.safetensors
      fastcbow embed articles.safetensors articles.jsonl --id-field id -o articles.csv
      fastcbow similar articles.csv ID
    """
    from fastcbow.model.embedding import warn_of_zeros
    from fastcbow.vectors.saving import check_exportable, check_vector_name

    (options,) = checked(flags, Reading)
    check_vector_name(output)
    check_writable(output)
    if is_read(Path(output).expanduser(), [model, *source]):
        raise ValueError(f"{output} is also an input; give the vectors a name of their own")

    embedder = fastcbow.load(model).embedder()
    ids: list[str] = []
    corpus = embedder.read(source_of(source), options, ids, id_field)
    _check_ids(ids)
    check_exportable(ids, output)
    matrix = embedder.embed_corpus(corpus, Reading(**options))
    if not matrix.any():
        raise ValueError(
            "no document has a word that the model knows; check that the source is read as in training, with "
            "the same --field and --separator"
        )
    warn_of_zeros(matrix, stacklevel=2, ids=ids)
    fastcbow.Vectors(ids, matrix).save(output)
    note(f"Wrote the vectors of {counted(len(ids), 'document')} to {output}")


def _check_ids(ids: list[str]) -> None:
    if not ids:
        raise ValueError("the source has no documents")
    repeated, count = Counter(ids).most_common(1)[0]
    if count > 1:
        raise ValueError(
            f"the id {repeated!r} is repeated: {count:,} documents have it, and each needs its own; choose another "
            "--id-field, or leave it out to name documents by file and row"
        )


COMMANDS = [embed]
