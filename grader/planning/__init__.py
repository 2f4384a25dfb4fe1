"""From a scheme's file to a `Plan`. Whatever is wrong with a scheme shows here, before marking.

`load` validates the scheme, and `make_plan` runs the reference on each check. `proof` then shows
that each check fails work that does nothing. The other modules each refuse one way for a scheme to
give a wrong mark or to leak a hidden case.
"""
