"""From automatic marks to final ones: manual marks, lateness, overrides and comments.

Staff decide in two places: `sheet` reads adjustments.csv, and `store` keeps the `decisions` made in
`grader review`. `recognise` tells which of the known `owners` each submission belongs to, `merge`
joins the two sources, and `apply` works out each final mark.
"""
