"""Which slow libraries a worker's template imports, so that each check need not.

A fork of a template that has pandas costs a fraction of importing it. The choice depends only on
the work and the scheme, never on classmates, and there are few choices since each is a process.
"""

import ast
from collections.abc import Collection, Iterable, Iterator

from grader.languages.python.loading.imports import is_library
from grader.languages.python.loading.module import Module
from grader.scheme.checks import QuestionCheck
from grader.scheme.model import Scheme

_JUPYTER = "grader.languages.python.worker.jupyter"
_QUESTIONS = "grader.languages.python.worker.questions"
_PLOTS = "matplotlib.pyplot"
_PRELOADED = {
    "numpy": ("numpy",),
    "scipy": ("numpy",),
    "sklearn": ("numpy",),
    "pandas": ("numpy", "pandas"),
    "matplotlib": ("numpy", _PLOTS),
    "pylab": ("numpy", _PLOTS),
    "IPython": ("IPython.display",),
    "seaborn": ("numpy", "pandas", _PLOTS, "seaborn"),
}
_PLOTS_WITH_PANDAS = ("plot", "hist", "boxplot")


def libraries_to_preload(modules: dict[str, Module], also: Collection[str]) -> tuple[str, ...]:
    """Chooses from what the modules import, and what the checks' arguments `also` need."""
    # A student's `random.py` must be what pandas finds too, as it is at home.
    if any(is_library(name.partition(".")[0]) for name in modules if name != "__main__"):
        return ()
    names = {name for name in (*_used(modules.values()), *also) if name in _PRELOADED}
    libraries = {library for name in filter(is_library, names) for library in _PRELOADED[name]}
    return tuple(sorted(libraries))


def own_modules_to_preload(modules: Iterable[Module], scheme: Scheme) -> tuple[str, ...]:
    """Lists the parts of the worker that only some work needs. A worker cannot import them."""
    if any(module.spans for module in modules):
        return _JUPYTER, _QUESTIONS
    return (_QUESTIONS,) if any(isinstance(c, QuestionCheck) for c in scheme.checks) else ()


def _used(modules: Iterable[Module]) -> Iterator[str]:
    for module in modules:
        if not any(name in module.text for name in _PRELOADED):
            continue
        for node in ast.walk(module.tree):
            match node:
                case ast.Import(names=names):
                    yield from (alias.name.partition(".")[0] for alias in names)
                case ast.ImportFrom(module=str(name), level=0):
                    yield name.partition(".")[0]
                case ast.Attribute(attr=name) if name in _PLOTS_WITH_PANDAS:
                    yield "matplotlib"
