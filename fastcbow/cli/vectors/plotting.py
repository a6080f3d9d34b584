"""The command `plot`."""

from collections.abc import Sequence

import click

import fastcbow
from fastcbow.cli.messages import note
from fastcbow.cli.options import number_option
from fastcbow.system.files import check_writable

from .shared import Load, loading_flags, vectors_argument


@click.command()
@vectors_argument
@click.argument("words", metavar="[WORD]...", nargs=-1)
@click.option("-o", "--output", required=True, metavar="FILE", help="The picture: .png, .svg, .pdf or .jpg.")
@number_option("-n", "--topn", default=8, least=0, help="Neighbours of each word.")
@click.option("--font", help="A font's name or file, for scripts that the usual font lacks.")
@click.option("--loss", is_flag=True, help="Draw a saved model's loss by epoch, in place of words.")
@loading_flags
def plot(
    source: str, words: Sequence[str], output: str, topn: int, font: str | None, loss: bool, load: Load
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
        fastcbow.load(source).plot_loss(output)
    else:
        load(source).plot(words, output, topn=topn, font=font)
    note(f"Wrote {output}")
