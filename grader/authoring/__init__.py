"""What staff do before marking.

`init` drafts a scheme from a model answer, `audit` tests a scheme, and `bundle` packs one for
students, CI and Gradescope. `schema` describes schemes to editors.
"""
