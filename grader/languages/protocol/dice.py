"""What a worker is told of fixed dice, and reports of them. Workers import this too."""

from typing import NamedTuple

FIXED, SHUFFLED, SAMPLED, REPEATED = "fixed", "shuffle", "sample of", "repeated"
"""Ways of drawing. Any other that is reported is one in which the dice may not decide."""
BY_PLACE = "order "
"""Starts the way of finding a face by its place in a list. A hash of that list follows."""
OWN_ORDER = "own order"
"""Which face is which is the work's own choice, and cannot be told from here."""
MOST_RELABELLED = 3
"""Up to this many faces, which number stands for which is the student's own choice."""


class Reading(NamedTuple):
    """One of the ways in which right work may take the same dice."""

    labels: int = 0
    """Which numbering of a few faces is used."""
    from_end: bool = False
    """A shuffled list is dealt from its end."""
    mirrored: bool = False
    """A 30% chance is `random() > 0.7`."""
    by_kind: bool = False
    """A draw takes the next roll of its own kind, so kinds may be drawn in any order."""
    spare: int = 0
    """This many draws come first and are thrown away, as `roll = randint(1, 6)` above a loop."""
    filler: int = 0
    """Decides what should not matter: spare draws, and the rest of a shuffled list."""
    no_repeats: bool = False
    """After the last roll, other faces come up."""
