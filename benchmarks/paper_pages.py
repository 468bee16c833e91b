"""Rewrites the tables and figures of docs/gsnop-results.md and docs/sgrnn-results.md.

They come from the finished runs in docs/results/, and go between `<!-- table-2 -->` and
`<!-- end -->`.
"""

import re
from pathlib import Path

from linkcast.reproduce import Results, find_experiments, reports
from linkcast.reproduce.catalogue import PAPERS, write_figure

DOCS = Path(__file__).parents[1] / "docs"


def rewrite(paper: str) -> None:
    page, folder = DOCS / f"{paper}-results.md", DOCS / "results"
    sections = {}
    for report in reports(find_experiments(paper), Results(folder / f"{paper}.jsonl")):
        experiment = report.experiment
        sections[experiment.name] = report.markdown()
        if experiment.is_figure:
            picture = write_figure(report, folder).relative_to(DOCS)
            numbers = f"<details><summary>The numbers</summary>\n\n{report.markdown()}\n</details>"
            sections[experiment.name] = f"![{experiment.title}]({picture})\n\n{numbers}\n"

    def filled(slot: re.Match[str]) -> str:
        return f"<!-- {slot[1]} -->\n{sections.get(slot[1], 'Not run.')}\n<!-- end -->"

    text = page.read_text(encoding="utf-8")
    slots = re.compile(r"<!-- ((?:table|figure)-\w+) -->.*?<!-- end -->", re.DOTALL)
    page.write_text(slots.sub(filled, text), encoding="utf-8")


if __name__ == "__main__":
    for name in PAPERS:
        rewrite(name)
