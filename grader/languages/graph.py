"""What leads to what, among a student's definitions."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

Node = TypeVar("Node", bound=Hashable)
Site = TypeVar("Site")


def reachable(roots: Iterable[Node], onward: Callable[[Node], Iterable[Node]]) -> list[Node]:
    """Lists the roots and all that they lead to, nearest first."""
    found = list(roots)
    seen = set(found)
    for node in found:
        for other in onward(node):
            if other not in seen:
                seen.add(other)
                found.append(other)
    return found


def cycles(calls: Mapping[Node, Sequence[tuple[Node, Site]]]) -> Iterator[tuple[Node, Site]]:
    """Yields each caller and site that leads back to it, given whom each calls and where."""
    for caller, made in calls.items():
        for callee, site in made:
            if caller in reachable([callee], lambda node: (other for other, _ in calls[node])):
                yield caller, site
