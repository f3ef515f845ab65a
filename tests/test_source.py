"""Rules of style that no linter here checks."""

import ast
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[1]
FILES = [file for name in ("sudmad_bench", "plugins") for file in (ROOT / name).rglob("*.py")]
TREES = {file.relative_to(ROOT).as_posix(): ast.parse(file.read_bytes()) for file in FILES}
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def classes_in(trees):
    return [n for tree in trees.values() for n in ast.walk(tree) if isinstance(n, ast.ClassDef)]


def undocumented(trees):
    """Inner functions, dunder methods and overrides of a documented method may go without."""
    classes = {node.name: node for node in classes_in(trees)}

    def is_inherited(owner, name):
        names = (ast.unparse(base).rpartition(".")[2] for base in getattr(owner, "bases", ()))
        return any(
            is_inherited(base, name) or any(getattr(n, "name", "") == name for n in base.body)
            for base in filter(None, map(classes.get, names))
        )

    def within(owner):
        for node in (each for each in owner.body if isinstance(each, DEFINITIONS)):
            excused = node.name.startswith("__") or is_inherited(owner, node.name)
            if not (ast.get_docstring(node) or excused):
                yield node.name
            if isinstance(node, ast.ClassDef):
                yield from within(node)

    for path, tree in trees.items():
        yield from [path] * (not ast.get_docstring(tree))
        yield from (f"{path}: {name}" for name in within(tree))


def test_every_module_class_and_function_has_a_docstring():
    assert list(undocumented(TREES)) == []
    source = "class A:\n 'A.'\n def f(): 'F.'\nclass B(A):\n def f(): pass\n def g(): pass"
    assert list(undocumented({"m": ast.parse(source)})) == ["m", "m: B", "m: g"]


def test_no_two_classes_have_one_name():
    counts = Counter(node.name.lstrip("_") for node in classes_in(TREES))
    assert len(counts) > 100 and [name for name in counts if counts[name] > 1] == []
