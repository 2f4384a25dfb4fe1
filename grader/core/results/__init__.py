"""What marking found, as frozen data and versioned JSON. All output derives from it.

`model` has the types, and `storage` reads and writes them. `student_view` lists the fields that a
student may see. `groups` names the mistake groups.
"""
