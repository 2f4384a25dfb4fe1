"""Marks one submission, and shares a class out among processes.

`marker` is the way in. It builds the work and runs each check, then asks whether luck (`chance`), a
faulty helper (`follow_through`) or the host had a part in a lost mark. `intake` reads a submission,
`executors` run the marker, `regrade` keeps what still holds, and `locating` finds the line to mend.
"""
