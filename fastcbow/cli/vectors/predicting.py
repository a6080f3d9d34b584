"""The commands `recommend` and `fill`, which need a whole model."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

import fastcbow

from .shared import among_flag, json_flag, print_ranking, topn_flag

if TYPE_CHECKING:
    from fastcbow.model import Model


def _tokens(arguments: Sequence[str], model: "Model") -> list[str]:
    """Return each argument as one token, or split as the model's corpus was if only that makes it known."""
    tokens: list[str] = []
    for argument in arguments:
        is_text = argument not in model.vocabulary and model.tokenization.is_built_in
        parts = model.tokenize(argument) if is_text else []
        is_known_in_parts = parts and all(part in model.vocabulary for part in parts)
        tokens += parts if is_known_in_parts else [argument]
    return tokens


@click.command()
@click.argument("path", metavar="MODEL")
@click.argument("items", metavar="ITEM...", nargs=-1, required=True)
@topn_flag
@among_flag
@json_flag
def recommend(path: str, items: Sequence[str], topn: int, among: list[str] | None, as_json: bool) -> None:
    """List the items that go best with all of these.

    MODEL is a file from `fastcbow train --model`. Put a name with spaces in quotation marks, and put -- before
    items that start with a minus sign.

    \b
    Example:
      fastcbow recommend shop.safetensors "whole milk" butter --among in-stock.txt
    """
    model = fastcbow.load(path)
    ranking = model.recommend(_tokens(items, model), topn=topn, among=among)
    print_ranking(ranking, measure="score", as_json=as_json)


@click.command()
@click.argument("path", metavar="MODEL")
@click.argument("text", metavar="TEXT...", nargs=-1, required=True)
@topn_flag
@among_flag
@json_flag
def fill(path: str, text: Sequence[str], topn: int, among: list[str] | None, as_json: bool) -> None:
    """List the likeliest words or items for a blank.

    MODEL is a file from `fastcbow train --model`. The blank is two or more underscores. Give one text, or each
    item and the blank as an argument of its own.

    \b
    Examples:
      fastcbow fill model.safetensors "The king ____ the dwarf."
      fastcbow fill shop.safetensors "whole milk" butter ____
    """
    model = fastcbow.load(path)
    query = text[0] if len(text) == 1 else _tokens(text, model)
    print_ranking(model.fill(query, topn=topn, among=among), measure="probability", as_json=as_json)
