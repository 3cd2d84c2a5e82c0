"""Finds the function that python:MODULE:FUNCTION names."""

import sys
from functools import reduce
from importlib import import_module
from pathlib import Path
from typing import Any


def _import_file(path: Path) -> Any:
    """A file inside a package is imported with that package, so that relative imports work."""
    if not path.is_file():
        raise FileNotFoundError(f"there is no file {path}")
    root = path.absolute().parent
    while (root / "__init__.py").is_file() and root != root.parent:
        root = root.parent
    sys.path.insert(0, str(root))
    parts = path.absolute().relative_to(root).with_suffix("").parts
    module = import_module(".".join(parts).removesuffix(".__init__"))
    if not path.samefile(getattr(module, "__file__", None) or root):
        raise ImportError(f"Python has another module called {module.__name__}; rename {path}")
    return module


def find_target(module: str, name: str) -> Any:
    """`module` is a .py file, or a module in the working directory or on Python's path."""
    if module.endswith(".py"):
        found = _import_file(Path(module))
    else:
        sys.path.insert(0, str(Path.cwd()))
        found = import_module(module)
    return reduce(getattr, name.split("."), found)
