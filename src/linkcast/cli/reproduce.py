"""`linkcast reproduce`: a paper's tables and figures, ours beside the published ones."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from linkcast.cli.terminal import complain, heading, say, show_table
from linkcast.errors import LinkcastError

if TYPE_CHECKING:
    from linkcast.reproduce import Report


def _many(help: str, metavar: str) -> Any:
    return Option(help=f"{help} Repeatable.", metavar=metavar)


def reproduce(
    paper: Annotated[str, Argument(metavar="PAPER", help="gsnop, sgrnn or dyglib.")],
    table: Annotated[list[str] | None, _many("2, 3, 4, or a name such as ode.", "N")] = None,
    figure: Annotated[list[str] | None, _many("gsnop: 5 or 6. sgrnn: 4 to 7.", "N")] = None,
    dataset: Annotated[list[str] | None, _many("Only this data set: wiki, enron.", "NAME")] = None,
    model: Annotated[list[str] | None, _many("Only this: sgrnn, tgn, tgn+gsnop.", "NAME")] = None,
    row: Annotated[list[str] | None, _many("Only this row, by its heading.", "TEXT")] = None,
    column: Annotated[list[str] | None, _many("Only this column.", "TEXT")] = None,
    panel: Annotated[list[str] | None, _many("Only this part of a table.", "TEXT")] = None,
    preset: Annotated[
        str | None, Option(metavar="NAME", help="paper: the networks get the published settings.")
    ] = None,
    seed: Annotated[list[int] | None, _many("This seed in place of the usual.", "N")] = None,
    data: Annotated[Path, Option(metavar="FOLDER", help="Where the data sets are.")] = Path("data"),
    out: Annotated[
        Path, Option(metavar="FOLDER", help="Where finished runs, tables and figures are kept.")
    ] = Path("results"),
    epochs: Annotated[int | None, Option(help="The most epochs, for a quick look.")] = None,
    jobs: Annotated[int, Option(help="Worker processes.")] = 1,
    device: Annotated[str, Option(metavar="NAME", help="auto, cpu or cuda.")] = "auto",
    minutes: Annotated[
        float | None, Option(min=0, help="Stop after this long. 0 only prints what is finished.")
    ] = None,
) -> None:
    """Rerun a paper's experiments, all by default. A stopped run goes on where it was."""
    from linkcast import reproduce as papers

    names = [f"table-{x}" for x in table or []] + [f"figure-{x}" for x in figure or []]
    cells = row or (), column or (), panel or ()
    selection = papers.Selection(dataset or (), model or (), seed or (), epochs, preset, *cells)
    experiments = selection.apply(papers.find_experiments(paper, names))
    results = papers.Results(out / f"{paper}.jsonl")
    if results.outdated:
        say(f"{results.outdated:,} kept runs predate a change to their code, and count as not run.")
    entries = [entry for experiment in experiments for entry in experiment.entries]
    files = papers.find_files(entries, data, results)
    seconds = math.inf if minutes is None else 60 * minutes
    runner = papers.Runner(results, files, device, jobs, seconds)
    _make_folder(out)
    runner.fill(entries)
    for report in papers.reports(experiments, results, files):
        _show(report)
        say(f"Written: {', '.join(map(str, papers.write(report, out)))}")
    if waiting := runner.waiting(entries):
        say(f"\nRuns left: at least {len(waiting)}. The same command goes on with them.")
    if runner.failed:
        complain(f"Runs that failed: {len(runner.failed)}. The same command tries them again.")
        raise Exit(1)


def _make_folder(out: Path) -> None:
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise LinkcastError(f"Can't make {out}: {error.strerror}. Choose another --out.") from error


def _show(report: "Report") -> None:
    experiment = report.experiment
    heading(f"{experiment.name}: {experiment.title}")
    say(report.caption)
    for title, table in report.tables():
        show_table(table, title)
    for line in report.choices():
        say(line)
