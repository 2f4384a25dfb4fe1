"""The web app in which staff mark by hand. It reads the marks folder, and runs no student code.

`server` runs the routes in `app`, behind `guard`. `classroom` holds the class as it stands, which
`screens` render and `actions` change. `publisher` then rewrites the marks folder's output.
"""
