"""The `linkcast` command.

Modules here import the library inside their functions, so that `--help` waits for neither torch
nor pandas.
"""

import typer

from linkcast.cli.command import as_command

app = typer.Typer(
    help="Forecast who links with whom next, with probabilities that can be believed.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

for function in ():
    app.command()(as_command(function))


def main() -> None:
    app(prog_name="linkcast")
