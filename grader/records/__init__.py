"""The marks folder: what it is a record of, and the decisions that people keep in it.

`record` names the assignment, the students and the run. `losses` notices decisions that have gone.
`adjustments` turns automatic marks into final ones, and `final_marks` and `output_folder` publish.
`versions` names what a decision was made on, and `migrations` opens an earlier release's folder.
"""
