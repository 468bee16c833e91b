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


@each_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.S)
    for target in re.findall(r"\]\((?!https?:)([^)#\s]+)", prose):
        assert (page.parent / target).exists(), target


def test_every_command_and_flag_is_in_the_manual():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    for name, command in COMMANDS.items():
        assert f"linkcast {name}" in manual
        for option in command.params:
            if option.param_type_name == "option":
                flags = option.opts + option.secondary_opts
                assert any(flag in manual for flag in flags), (name, flags)
