"""The folders around the package import one way, and what they import exists."""

import ast
import pkgutil
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# Each may import those after it.
FOLDERS = {
    "tests": ROOT / "tests",
    "benchmarks": ROOT / "benchmarks",
    "training": ROOT / "training",
    "claimscope": ROOT / "src" / "claimscope",
}
FOR_OTHER_INTERPRETERS = {*ROOT.glob("benchmarks/peers/*.py"), ROOT / "training/syntax/teacher.py"}


def imported_names(path):
    """Dotted names, including those that are imported inside functions."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("package", ["benchmarks", "training", "claimscope"])
def test_imports_run_from_tests_to_benchmarks_to_training_to_the_package(package):
    above = list(FOLDERS)[: list(FOLDERS).index(package)]
    upwards = [
        f"{path.relative_to(ROOT)} imports {name}"
        for path in FOLDERS[package].rglob("*.py")
        for name in imported_names(path)
        if name.partition(".")[0] in above
    ]
    assert not upwards


@pytest.mark.torch
@pytest.mark.parametrize("package", ["benchmarks", "training"])
def test_scripts_import_only_names_that_exist(package):
    for path in FOLDERS[package].rglob("*.py"):
        if path not in FOR_OTHER_INTERPRETERS:
            import_module(".".join(path.relative_to(ROOT).with_suffix("").parts))
        for name in imported_names(path):
            if name.partition(".")[0] in FOLDERS:
                assert pkgutil.resolve_name(name) is not None, f"{name} in {path.name}"
