"""Imports between folders point one way, and only the command prints."""

import ast
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[1] / "src" / "linkcast"
LAYERS = [
    *["errors", "checks", "arrays", "claims", "memo", "progress", "distributed", "files"],
    *["streams", "data", "storage", "history", "updating", "metrics", "retrieval", "forecasting"],
    *["nn", "training", "models", "fitting", "backtesting", "report", "forecaster"],
    *["evaluation", "reproduce", "pretraining", "server", "__init__", "cli", "__main__"],
]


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
    assert not imported_layers(layer) & above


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


def test_only_the_service_needs_its_extra():
    code = "from linkcast import cli, evaluation, forecaster"
    assert not imported_by(code) & {"fastapi", "pydantic", "starlette", "uvicorn"}


def test_drawing_is_imported_when_used():
    assert not imported_by("import linkcast.report") & {"matplotlib", "jinja2", "networkx"}


def test_the_default_path_imports_no_torch(tmp_path):
    code = "import linkcast as lc; from linkcast import evaluation; from linkcast.data import *; "
    code += f"path = {str(tmp_path / 'model')!r}; log = shop_log(customers=20, days=42); "
    code += "model = lc.Forecaster(horizon='7d').fit(log); model.save(path); "
    code += "lc.load(path).update(log).report(path + '.html')"
    assert not imported_by(code) & {"torch", "matplotlib"}
