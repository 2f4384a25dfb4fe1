"""Evidence of copying, for a person to weigh. It changes no mark, and reaches no student.

`corpus` reads a class, `tokens` and `fingerprints` reduce each submission to short runs of tokens,
`ranking` scores pairs by the rare runs that they share, and `report` shows their `passages`.
"""
