"""Works out an example that is an expression, or an argument that is not a literal."""

from importlib import import_module
from types import ModuleType
from typing import Any

_MODULES = {name: name for name in ("numpy", "pandas", "math", "datetime")}
_MODULES |= {"np": "numpy", "pd": "pandas"}
_CLASSES = {
    **dict.fromkeys(("date", "time", "timedelta", "timezone"), "datetime"),
    "Decimal": "decimal",
    "Fraction": "fractions",
}


def evaluate(text: str, namespace: dict[str, Any]) -> Any:
    """Evaluates an expression among the work's names, and the usual ones for data."""
    code = compile(text, "<example>", "eval")
    usual: dict[str, Any] = {}
    for name in set(code.co_names) - namespace.keys():
        if name in _MODULES:
            usual[name] = import_module(_MODULES[name])
        elif name in _CLASSES:
            usual[name] = getattr(import_module(_CLASSES[name]), name)
    names = namespace | usual
    # After `import datetime`, the name is the module's, and nobody means to call that.
    if isinstance(names.get("datetime"), ModuleType) and "datetime." not in text:
        names["datetime"] = names["datetime"].datetime
    return eval(code, names)
