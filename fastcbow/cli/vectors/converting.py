"""The command `convert`."""

from pathlib import Path

import click

from fastcbow.cli.messages import note
from fastcbow.system.files import check_writable, compression_suffix, format_suffix

from .shared import Load, loading_flags, vectors_argument

_FORMAT_BY_SUFFIX = {
    ".bin": "binary",
    ".csv": "table",
    ".parquet": "table",
    ".tsv": "projector",
    ".vocab": "vocabulary",
}


def _metadata_path(output: str) -> Path:
    """Return where the projector's words go: "v.metadata.tsv.gz" for "v.tsv.gz"."""
    compression = Path(output).suffix if compression_suffix(output) else ""
    return Path(output.removesuffix(compression)).with_suffix(f".metadata.tsv{compression}")


@click.command()
@vectors_argument
@click.argument("output")
@click.option(
    "--to",
    type=click.Choice(["text", "binary", "glove", "table", "vocabulary", "projector"]),
    help="The format of OUTPUT.  [default: by its name]",
)
@loading_flags
def convert(source: str, output: str, to: str | None, load: Load) -> None:
    """Write vectors, or those of a saved model, in another format.

    \b
    The name of OUTPUT decides, and a further .gz, .bz2, .xz or .zst compresses:
      NAME.bin      word2vec binary
      NAME.csv      a table with a row for each word, which may hold spaces
      NAME.parquet  the same table in Parquet
      NAME.tsv      TensorBoard's projector, with the words in NAME.metadata.tsv
      NAME.vocab    a line "word count" for each word of a saved model
      most others   word2vec text

    \b
    Examples:
      fastcbow convert glove.txt vectors.bin
      fastcbow convert model.safetensors items.tsv --to table
    """
    from fastcbow.vectors.saving import check_vector_name

    if output == "-":
        raise ValueError("OUTPUT must be a path; for standard output, give /dev/stdout")
    to = to or _FORMAT_BY_SUFFIX.get(format_suffix(output), "text")
    check_writable(output)
    if to not in ("vocabulary", "projector"):
        check_vector_name(output)
    vectors = load(source)
    written = output
    if to == "vocabulary":
        vectors.save_vocabulary(output)
    elif to == "table":
        vectors.save_table(output)
    elif to == "projector":
        metadata = _metadata_path(output)
        vectors.save_projector(output, metadata)
        written = f"{output} and {metadata}"
    else:
        vectors.save(output, binary=to == "binary", write_header=to != "glove")
    note(f"Wrote {len(vectors):,} words to {written}")
