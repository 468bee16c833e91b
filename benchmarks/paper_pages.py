"""Rewrites the tables and figures of the papers' results pages.

They come from the finished runs in docs/results/, and go between `<!-- table-2 -->` and
`<!-- end -->`.
"""

import re
from pathlib import Path

from linkcast.reproduce import Report, Results, find_experiments, reports
from linkcast.reproduce.catalogue import write_figure

DOCS = Path(__file__).parents[1] / "docs"
PAGES = {"gsnop": "gsnop-results.md", "sgrnn": "sgrnn-results.md", "dyglib": "dyglib.md"}


def finished_part(report: Report) -> Report:
    """Without the rows and the columns of which nothing was run."""
    done = report.points.query("runs > 0")
    rows, columns = (set(zip(done["panel"], done[x], strict=True)) for x in ("row", "column"))
    kept = report.experiment.only(
        lambda x: (x.panel, x.row) in rows and (x.panel, x.column) in columns
    )
    return Report(kept, report.results)


def section(whole: Report, folder: Path) -> str:
    report = finished_part(whole)
    if not report.experiment.entries:
        return "Not run.\n"
    text = report.markdown()
    if len(report.experiment.entries) < len(whole.experiment.entries):
        text += "\nThe other rows and columns are not run.\n"
    if not report.experiment.is_figure:
        return text
    picture = f"![{report.experiment.title}]({write_figure(report, folder).relative_to(DOCS)})"
    return f"{picture}\n\n<details><summary>The numbers</summary>\n\n{text}\n</details>\n"


def rewrite(paper: str) -> None:
    page, folder = DOCS / PAGES[paper], DOCS / "results"
    found = reports(find_experiments(paper), Results(folder / f"{paper}.jsonl"))
    sections = {report.experiment.name: section(report, folder) for report in found}

    def filled(slot: re.Match[str]) -> str:
        return f"<!-- {slot[1]} -->\n{sections.get(slot[1], 'Not run.')}\n<!-- end -->"

    text = page.read_text(encoding="utf-8")
    slots = re.compile(r"<!-- ((?:table|figure)-\w+) -->.*?<!-- end -->", re.DOTALL)
    page.write_text(slots.sub(filled, text), encoding="utf-8")


if __name__ == "__main__":
    for name in PAGES:
        rewrite(name)
