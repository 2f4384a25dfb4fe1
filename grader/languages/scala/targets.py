"""How the worker is to call one of the student's definitions."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, repeat

from msgspec import Struct
from msgspec.structs import replace
from tree_sitter import Node

from grader.languages.scala.outline import Member, Outline, as_written, code_in, name_of, text_of
from grader.languages.scala.shapes import declared, merged
from grader.languages.signatures import ANY, Hints, Shape


class Parameter(Struct, frozen=True):
    keyword: str
    """The reference's name for the parameter, by which a check may pass it."""
    shape: Shape
    optional: bool = False
    by_name: bool = False
    repeated: bool = False
    passed_on: bool = False
    """The argument is for the function that the definition returns."""


class Target(Struct, frozen=True):
    jar: str
    owner: str
    name: str
    parameters: list[Parameter]
    result: Shape


def parameters_of(member: Member, hints: Hints, outlines: Sequence[Outline]) -> list[Parameter]:
    """Lists a function's parameters. Curried lists are joined, as they are on the JVM."""
    aliases = _aliases(member, outlines)
    own = [
        _parameter(node, aliases) for group in parameter_groups(member) for node in code_in(group)
    ]
    own += [Parameter("", shape, passed_on=True) for shape in _passed_on(member, aliases)]
    own += [Parameter("", ANY, passed_on=True)] * (len(hints.parameters) - len(own))
    hinted = [
        replace(parameter, keyword=name, shape=merged(hint, parameter.shape))
        for parameter, (name, hint) in zip(own, hints.parameters, strict=False)
    ]
    return [*hinted, *own[len(hinted) :]]


def result_of(parameters: Sequence[Parameter], hints: Hints) -> Shape:
    """Returns the result's shape. A returned function has the types that the student declared."""
    later = [
        parameter.shape for parameter in parameters[len(hints.parameters) :] if parameter.passed_on
    ]
    if hints.result.kind == "Function":
        *given, result = hints.result.parts
        return Shape("Function", (*map(merged, given, chain(later, repeat(ANY))), result))
    unhinted = hints.parameters and hints.result == ANY
    return Shape("Function", (*later, ANY)) if unhinted and later else hints.result


def declared_result(member: Member, outlines: Sequence[Outline]) -> Shape:
    return declared(member.node.child_by_field_name("return_type"), _aliases(member, outlines))


def list_sizes(member: Member) -> list[int]:
    """Counts the parameters in each of a function's lists."""
    return [len(code_in(group)) for group in parameter_groups(member)]


def shape_of(member: Member, hints: Hints, outlines: Sequence[Outline]) -> Shape:
    """Returns the shape of the function itself: its own parameters, and then its result."""
    parameters = (
        parameter.shape
        for parameter in parameters_of(member, hints, outlines)
        if not parameter.passed_on
    )
    return Shape("Function", (*parameters, merged(hints.result, declared_result(member, outlines))))


def signature_of(member: Member) -> str:
    lists = "".join(" ".join(text_of(group).split()) for group in parameter_groups(member))
    return as_written(f"{member.name}{lists}")


def parameter_groups(member: Member) -> list[Node]:
    return [
        group
        for group in member.node.children
        if group.type == "parameters"
        and not any(word.type in ("implicit", "using") for word in group.children)
    ]


def _aliases(member: Member, outlines: Sequence[Outline]) -> dict[str, Node]:
    types = [m for outline in outlines for m in outline.members if m.node.type == "type_definition"]

    def nearness(other: Member) -> tuple[bool, bool, int]:
        around = member.owners[: len(other.owners)] == other.owners
        return other.outline is member.outline, around, len(other.owners)

    return {
        name: meaning
        for alias in sorted(types, key=nearness)
        for name in alias.names
        if (meaning := alias.node.child_by_field_name("type"))
    }


def _parameter(node: Node, aliases: Mapping[str, Node]) -> Parameter:
    kind = node.child_by_field_name("type")
    return Parameter(
        name_of(node.child_by_field_name("name")),
        declared(kind, aliases),
        optional=node.child_by_field_name("default_value") is not None,
        by_name=bool(kind and kind.type == "lazy_parameter_type"),
        repeated=bool(kind and kind.type == "repeated_parameter_type"),
    )


def _passed_on(member: Member, aliases: Mapping[str, Node]) -> Iterator[Shape]:
    node = member.node
    stated = node.child_by_field_name("return_type") or node.child_by_field_name("type")
    result, body = declared(stated, aliases), member.body
    while result.kind == "Function" and result.parts:
        yield from result.parts[:-1]
        result = result.parts[-1]
    while not stated and body and body.type == "lambda_expression":
        bindings = code_in(body)[0]
        yield from (
            declared(binding.child_by_field_name("type"), aliases) for binding in code_in(bindings)
        )
        body = code_in(body)[-1]
