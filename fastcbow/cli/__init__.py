"""The command line: parsing and printing only. Commands import the rest of the package when they run."""

import click

from fastcbow.system.version import __version__

from . import documents, training, vectors
from .bench.command import bench
from .messages import Program


@click.group(cls=Program, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="fastcbow")
def main() -> None:
    """Train CBOW word vectors on a CPU, and use them.

    \b
    Examples:
      fastcbow train corpus.txt -o vectors.txt
      fastcbow similar vectors.txt king
    """


for command in [*training.COMMANDS, *vectors.COMMANDS, *documents.COMMANDS, bench]:
    main.add_command(command)
