"""Results as HTML, CSV and terminal text. Whatever a student wrote stays text in all of them.

`student_page` and `class_page` fill in the `templates`, and `pages` writes those that have changed.
`mistakes` groups the class, and `marks_csv` lists its marks. For `grader check`, `terminal`,
`github`, `junit` and `gradescope` each write one result, in the words of `explanation`.
"""
