"""What can be read from Python without running it.

`scopes` says whose a name is, `effects` what a statement changes, and `dependencies` what a name
needs. `main_guard` finds the code that only a program runs. `call_graph` and `traits` describe a
student's whole work, for rules and for marking.
"""
