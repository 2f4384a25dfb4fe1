"""What a language may offer beyond building the work. Its `Build` extends each that it does.

| Capability | Module | Lets a check |
|---|---|---|
| `Command` | `running` | run a program; `Prompts`, `FixedDice` and `Sanitizers` add to it |
| `Functions` | `running` | call functions and read variables |
| `Expressions` | `expressions` | work out any expression, and run an imported question |
| `Drawing` | `drawing` | show a notebook's figures to a marker |
| `TestRunner` | `testing` | run a course's own tests; `DocstringTests` adds `doctests` |
| `StudentTests` | `student_tests` | run a student's tests on bugs; `Coverage` measures them |
| `Rules` | `rules` | apply `forbid` and `require` |
| `Lender` | `lending` | give follow-through marks |
| `Editor` | `editing` | be audited with mutants; `Tracer` adds the search for a fix, and traces |
"""
