"""Imports between folders point one way, and only the command prints."""

import ast
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[1] / "src" / "linkcast"
LAYERS = [
    *["errors", "checks", "arrays", "claims", "progress", "distributed", "files", "streams"],
    *["data", "storage", "history", "updating"],
    *["metrics", "nn", "training", "models", "forecasting"],
    *["forecaster", "evaluation", "reproduce", "report", "__init__", "cli", "__main__"],
]
# `Forecaster.report` is a shortcut to the layer above, imported when it is called.
SHORTCUTS = {("forecaster", "report")}


def nodes_of(layer: str) -> Iterator[ast.AST]:
    for path in [*SOURCE.glob(f"{layer}.py"), *SOURCE.glob(f"{layer}/**/*.py")]:
        yield from ast.walk(ast.parse(path.read_text(encoding="utf-8")))


def imported_layers(layer: str) -> set[str]:
    modules = []
    for node in nodes_of(layer):
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{layer} has a relative import, which this test can't follow"
            modules += [f"{node.module}.{alias.name}" for alias in node.names]
    paths = [[*module.split("."), "__init__"] for module in modules]
    return {x[1] if x[1] in LAYERS else "__init__" for x in paths if x[0] == "linkcast"}


def test_every_module_has_a_place_in_the_order():
    modules = {path.relative_to(SOURCE).parts[0] for path in SOURCE.rglob("*.py")}
    assert {module.removesuffix(".py") for module in modules} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_one_way(layer):
    above = set(LAYERS[LAYERS.index(layer) + 1 :])
    assert {(layer, other) for other in imported_layers(layer) & above} <= SHORTCUTS


def test_the_library_never_prints():
    for layer in set(LAYERS) - {"cli"}:
        names = {node.id for node in nodes_of(layer) if isinstance(node, ast.Name)}
        assert "print" not in names, layer


def imported_by(code: str) -> set[str]:
    script = f"import sys; {code}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_a_rule_is_built_without_torch():
    code = "from linkcast import cli, distributed, metrics, models, storage; "
    code += "import linkcast.models.snapshot.series; distributed.join(); distributed.gather(0); "
    code += "models.MODELS['counts'](models.Setup(device='auto'))"
    assert not imported_by(code) & {"torch", "scipy.special"}


def test_drawing_is_imported_when_used():
    assert not imported_by("import linkcast.report") & {"matplotlib", "jinja2", "networkx"}


@pytest.mark.xfail(reason="The window head is written in torch.", strict=True)
def test_only_the_papers_models_import_torch():
    assert "torch" not in imported_by("from linkcast import evaluation, forecaster, report")
