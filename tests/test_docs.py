"""The manual's examples run, page by page, beside a small `orders.csv`.

A block after `<!-- slow -->`, or a command that needs the public data sets, is only parsed.
"""

import re
import shlex
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from linkcast.cli import app
from linkcast.data import shop_log

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^(<!-- slow -->\s*)?```(python|sh|bash|shell)\n(.*?)^```", re.M | re.S)
COMMAND = re.compile(r"^(?:\.venv/bin/)?linkcast ([^|\n]*)", re.M)
NEEDS_DATA = re.compile(r"^(reproduce|datasets)\b|\bdata/")
COMMANDS = typer.main.get_command(app).commands

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def run_commands(block, slow):
    for line in COMMAND.findall(block.replace("\\\n", " ")):
        name, *arguments = shlex.split(line, comments=True)
        if slow or NEEDS_DATA.search(line):
            COMMANDS[name].make_context(name, arguments)
        else:
            result = CliRunner().invoke(app, [name, *arguments], catch_exceptions=False)
            assert result.exit_code == 0, f"linkcast {line}\n{result.output}"


@each_page
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shop_log(customers=60).to_csv("orders.csv", index=False)
    names = {"__name__": "__main__"}
    for slow, language, block in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language != "python":
            run_commands(block, slow)
            continue
        code = compile(block, page.name, "exec")
        if not slow:
            exec(code, names)


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.S)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    dead = []
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)", text):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            dead.append(f"{path}#{anchor}")
    assert not dead


def section(heading):
    """The text of the commands page from this heading to the next one of its level or above."""
    text = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
    found = re.search(rf"^(#+) {heading}\n(.*?)(?=^(?!\1#)#+ |\Z)", text, re.M | re.S | re.I)
    assert found, f"commands.md has no section {heading!r}"
    return found[2]


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", text))


def options_of(name):
    """Each option's spellings."""
    options = (x for x in COMMANDS[name].params if x.param_type_name == "option")
    return [{*option.opts, *option.secondary_opts} for option in options]


@pytest.mark.parametrize("name", COMMANDS)
def test_each_flag_is_in_its_commands_section_or_in_shared_ones_that_it_links_to(name):
    text = section(name)
    for group in re.findall(r"\]\(#(\w+)-flags\)", text):
        text += section(f"{group} flags")
    assert not [flags for flags in options_of(name) if not flags & flags_in(text)]


def test_the_commands_page_names_no_flag_that_is_gone():
    real = set().union(*(flags for name in COMMANDS for flags in options_of(name)))
    assert flags_in(section("Commands")) <= real
