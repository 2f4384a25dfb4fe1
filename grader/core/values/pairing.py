"""Pairs each expected item with a returned one that equals it, within a tolerance.

An item is a point, whose coordinates are its numbers. Only items that agree in everything else can
be partners. Among those, this is bipartite matching by augmenting paths, with a k-d tree to find
the points near an item: no search looks at a point twice, however many lie within the tolerance.
"""

import cmath
import random
import sys
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from decimal import Decimal
from numbers import Number
from operator import le
from typing import Any, NamedTuple

from grader.core.values.data import Instance, Table

Point = Sequence[float]
_LARGEST = sys.float_info.max / 4
_PADDING = 1e-12
"""Widens each search by this share, since coordinates are rounded to floats."""
_LEAF_SIZE = 8


class Box(NamedTuple):
    low: Point
    high: Point


def can_pair(
    expected: Sequence[Any],
    returned: Sequence[Any],
    equal: Callable[[Any, Any], bool],
    absolute: float,
    relative: float,
) -> bool:
    """Returns True if every item can have a partner of its own that is `equal` to it.

    `equal` must reject numbers that are further apart than `absolute` and `relative` allow.
    """
    wanted, given = _by_outline(expected), _by_outline(returned)
    if wanted.keys() != given.keys() or any(len(wanted[key]) != len(given[key]) for key in wanted):
        return False
    for outline, items in wanted.items():
        partners = given[outline]
        axes = []
        for axis in range(len(items[0].coordinates)):
            ranges = [_range_round(*item.coordinates[axis], absolute, relative) for item in items]
            low, high = zip(*ranges, strict=True)
            places = [item.coordinates[axis][0] for item in partners]
            # Items that can be paired can also be paired along any one axis.
            in_order = sorted(places)
            if not _overlap(Box(sorted(low), sorted(high)), in_order, in_order):
                return False
            if in_order[0] < in_order[-1]:
                axes.append((low, high, places))
        lows, highs, points = (
            [[axis[part][index] for axis in axes] for index in range(len(items))]
            for part in range(3)
        )
        values = [item.value for item in items], [item.value for item in partners]
        if not _Matching(*values, list(map(Box, lows, highs)), points, equal).is_perfect():
            return False
    return True


class _Item(NamedTuple):
    value: Any
    coordinates: list[tuple[float, float]]
    """Each number, with the size of which a relative tolerance is a share."""


def _by_outline(values: Sequence[Any]) -> dict[Hashable, list[_Item]]:
    groups: dict[Hashable, list[_Item]] = defaultdict(list)
    for value in values:
        item = _Item(value, [])
        groups[_outline(value, item.coordinates)].append(item)
    return groups


def _outline(value: Any, coordinates: list[tuple[float, float]]) -> Hashable:
    """Returns what equal values have in common, and adds the value's numbers to `coordinates`."""
    if isinstance(value, Number):
        return _outline_of_number(value, coordinates)
    if isinstance(value, list | tuple):
        return tuple(_outline(item, coordinates) for item in value)
    if isinstance(value, Instance):
        return value.kind, _outline(value.compared, coordinates)
    if isinstance(value, dict):
        # Keys are equal exactly, and so have equal hashes. Values under one hash have no order.
        by_hash: dict[int, list[Any]] = defaultdict(list)
        for key, item in value.items():
            by_hash[hash(_without_nan(key))].append(item)
        return tuple((key, _outline_of_bag(by_hash[key], coordinates)) for key in sorted(by_hash))
    if isinstance(value, set | frozenset):
        return _outline_of_bag(list(value), coordinates)
    return "table" if isinstance(value, Table) or not isinstance(value, Hashable) else value


def _outline_of_bag(items: list[Any], coordinates: list[tuple[float, float]]) -> Hashable:
    """Does as `_outline` for items in no order, whose numbers are as near when they are sorted."""
    if len(items) == 1:
        return _outline(items[0], coordinates)
    own: list[tuple[float, float]] = []
    outlines = Counter(_outline(item, own) for item in items)
    largest = max((size for _, size in own), default=0)
    coordinates += sorted((place, largest) for place, _ in own)
    return frozenset(outlines.items())


def _outline_of_number(number: Any, coordinates: list[tuple[float, float]]) -> str:
    if isinstance(number, Decimal) and not number.is_finite():
        number = float(number)
    if isinstance(number, float | complex) and not cmath.isfinite(number):
        return "nan" if cmath.isnan(number) else "infinity"
    real, imaginary = (float(max(-_LARGEST, min(x, _LARGEST))) for x in (number.real, number.imag))
    size = abs(complex(real, imaginary))
    coordinates += [(real, size), (imaginary, size)]
    return "number"


def _without_nan(key: Any) -> Any:
    if isinstance(key, tuple):
        return tuple(map(_without_nan, key))
    return "nan" if isinstance(key, float) and key != key else key


def _range_round(
    place: float, size: float, absolute: float, relative: float
) -> tuple[float, float]:
    if relative and size >= _LARGEST:
        return -cmath.inf, cmath.inf  # Its true size is not known.
    reach = max(absolute, relative * size if size else 0)
    reach += _PADDING * (reach + size)
    return place - reach, place + reach


class _Node:
    """Some points in a k-d tree, with the smallest box that holds them."""

    def __init__(self, indexes: list[int], points: Sequence[Point], scales: Point) -> None:
        axes = list(zip(*(points[index] for index in indexes), strict=True))
        self.box = Box(list(map(min, axes)), list(map(max, axes)))
        self.indexes, self.children = indexes, list[_Node]()
        self.axis: int | None = None
        """Along which the children are in order, unless all the points are alike."""
        if len(indexes) > _LEAF_SIZE:
            widths = [(b - a) / scale for a, b, scale in zip(*self.box, scales, strict=True)]
            if any(widths):
                self.axis = axis = widths.index(max(widths))
                indexes = sorted(indexes, key=lambda index: points[index][axis])
            halves = indexes[: len(indexes) // 2], indexes[len(indexes) // 2 :]
            self.children = [_Node(half, points, scales) for half in halves]


class _Pool:
    """The points of a tree that have not been taken yet."""

    def __init__(self, root: _Node, points: Sequence[Point]) -> None:
        self._root, self._points = root, points
        self._taken: set[int] = set()
        self._empty: set[_Node] = set()

    def take(self, box: Box, accept: Callable[[int], bool]) -> int | None:
        """Takes the first point in the box that is accepted, and returns its index."""
        return self._take_from(self._root, box, accept)

    def _take_from(self, node: _Node, box: Box, accept: Callable[[int], bool]) -> int | None:
        if node in self._empty or not _overlap(box, node.box.low, node.box.high):
            return None
        children, axis = node.children, node.axis
        # Always to prefer one side would leave all the unpaired points on the other.
        if axis is not None and box.low[axis] + box.high[axis] > 2 * children[1].box.low[axis]:
            children = children[::-1]
        for child in children:
            if (found := self._take_from(child, box, accept)) is not None:
                if self._empty.issuperset(node.children):
                    self._empty.add(node)
                return found
        for index in () if node.children else node.indexes:
            point = self._points[index]
            if index not in self._taken and _overlap(box, point, point) and accept(index):
                self._taken.add(index)
                if self._taken.issuperset(node.indexes):
                    self._empty.add(node)
                return index
        return None


def _overlap(box: Box, low: Point, high: Point) -> bool:
    return all(map(le, box.low, high)) and all(map(le, low, box.high))


class _Matching:
    """Pairs items of one outline. Each expected item has a box, and each returned one a point."""

    def __init__(
        self,
        expected: Sequence[Any],
        returned: Sequence[Any],
        boxes: Sequence[Box],
        points: Sequence[Point],
        equal: Callable[[Any, Any], bool],
    ) -> None:
        self._expected, self._returned, self._equal = expected, returned, equal
        self._boxes, self._points = boxes, points
        # An axis is worth splitting in proportion to how many tolerances it spans.
        middle = boxes[len(boxes) // 2]
        scales = [min(max(b - a, 1e-300), _LARGEST) for a, b in zip(*middle, strict=True)]
        self._tree = _Node(list(range(len(points))), points, scales)
        self._unpaired = _Pool(self._tree, points)
        self._partners: dict[int, int] = {}
        """The expected item of each returned one."""

    def is_perfect(self) -> bool:
        waiting = []
        # In a shuffled order, those who go without are spread out, and near to spare points.
        for item in random.Random(0).sample(range(len(self._expected)), len(self._expected)):
            if (free := self._take(item, self._unpaired)) is None:
                waiting.append(item)
            else:
                self._partners[free] = item
        while waiting:
            if not (paired := self._search(waiting)):
                return False
            waiting = [item for item in waiting if item not in paired]
        return True

    def _search(self, waiting: list[int]) -> set[int]:
        """Pairs some waiting items, each by having a chain of others take new partners.

        The searches spread together and share one pool, so that each point is visited once.
        """
        unvisited, paired = _Pool(self._tree, self._points), set[int]()
        reached_by: dict[int, tuple[int, int]] = {}
        """For each item in a search, the item that wants its partner, and that partner."""
        starts = set(waiting)
        queue = deque((item, item) for item in waiting)
        while queue:
            start, item = queue.popleft()
            while start not in paired and (point := self._take(item, unvisited)) is not None:
                rival = self._partners[point]
                if rival in starts or rival in reached_by:
                    continue
                reached_by[rival] = item, point
                queue.append((start, rival))
                if (free := self._take(rival, self._unpaired)) is not None:
                    self._partners[free] = rival
                    while rival != start:
                        rival, point = reached_by[rival]
                        self._partners[point] = rival
                    paired.add(start)
        return paired

    def _take(self, item: int, pool: _Pool) -> int | None:
        expected = self._expected[item]
        return pool.take(self._boxes[item], lambda at: self._equal(expected, self._returned[at]))
