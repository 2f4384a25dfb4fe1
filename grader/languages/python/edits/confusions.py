"""What students write in place of what: operators, functions and methods."""

import ast

# For each operator: its pattern, those that it is written for, the likeliest first, and which of
# those are slips. The others would mostly crash right code, or change nothing.
OPERATORS: dict[type, tuple[str, list[str], list[str]]] = {
    ast.Lt: ("<", ["<=", ">", ">=", "=="], ["<=", ">"]),
    ast.LtE: ("<=", ["<", ">=", ">", "=="], ["<", "=="]),
    ast.Gt: (">", [">=", "<", "<=", "=="], [">=", "<"]),
    ast.GtE: (">=", [">", "<=", "<", "=="], [">", "=="]),
    ast.Eq: ("==", ["!=", ">=", "<=", ">", "<", "in"], ["!=", ">=", "<="]),
    ast.NotEq: ("!=", ["==", "<", ">", "not in"], ["==", "<", ">"]),
    ast.In: ("in", ["not in", "=="], ["not in"]),
    ast.NotIn: (r"not\s+in", ["in", "!="], ["in"]),
    ast.Is: ("is", ["==", "is not"], ["is not"]),
    ast.IsNot: (r"is\s+not", ["!=", "is"], ["is"]),
    ast.Add: (r"\+", ["-", "*"], ["-", "*"]),
    ast.Sub: ("-", ["+"], ["+"]),
    ast.Mult: (r"\*", ["+", "/"], ["+"]),
    ast.Div: ("/", ["//", "*", "%"], ["//", "*"]),
    ast.FloorDiv: ("//", ["/", "%", "*"], ["/", "%"]),
    ast.Mod: ("%", ["//", "/"], ["//"]),
    ast.Pow: (r"\*\*", ["*"], ["*"]),
    ast.BitAnd: ("&", ["|", "and"], ["|"]),
    ast.BitOr: (r"\|", ["&", "or"], ["&"]),
    ast.BitXor: (r"\^", ["**", "|"], ["|"]),
    ast.LShift: ("<<", [">>"], [">>"]),
    ast.RShift: (">>", ["<<"], ["<<"]),
    ast.And: ("and", ["or"], ["or"]),
    ast.Or: ("or", ["and"], ["and"]),
}
CONFUSED = [
    group.split()
    for group in (
        *("min max", "any all", "sum len", "int float round", "floor ceil", "sorted reversed"),
        *("list tuple set", "append extend add", "pop remove", "sort reverse", "str repr"),
        *("lower upper title capitalize", "strip lstrip rstrip", "find rfind index count"),
        *("keys values items", "startswith endswith", "isalpha isdigit isalnum", "ljust rjust"),
        *("islower isupper", "pop popleft", "copy deepcopy", "split splitlines"),
        *("mean median", "std var", "idxmin idxmax", "argmin argmax", "head tail"),
        *("nlargest nsmallest", "ValueError TypeError IndexError KeyError"),
    )
]
"""Groups of names, of which any is written for another."""

FUNCTION_SLIPS = {
    "min": "max",
    "max": "min",
    "any": "all",
    "all": "any",
    "round": "int",
    "sum": "len",
}
METHOD_SLIPS = {
    "min": "max",
    "max": "min",
    "mean": "median",
    "median": "mean",
    "sum": "mean",
    "std": "var",
    "nunique": "count",
    "idxmin": "idxmax",
    "idxmax": "idxmin",
    "argmax": "argmin",
    "head": "tail",
    "nlargest": "nsmallest",
}
"""Of arrays and tables."""

FORGOTTEN_STEPS = ("dropna", "fillna", "drop_duplicates", "sort_values", "sort_index")
FORGOTTEN = {
    *("abs", "sorted", "reversed", "set", "list", "dict", "round", "int", "float", "deepcopy"),
    *("lower", "upper", "casefold", "title", "strip", "lstrip", "rstrip", "copy"),
}
