format: 1
title: The knight's tour
file: knights_tour.py
reference: ../reference/knights_tour.py
support: knights_tour_support.py
handout: knights_tour/handout.md
starter: knights_tour/starter.py
limits: {seconds: 10, memory_mb: 512}
locate: true

scala:
  reference: ../reference/knights_tour_scala
  files:
    knight1.scala: [is_legal, legal_moves, count_tours, enum_tours]
    knight2.scala: [first, first_tour]
    knight3.scala: [ordered_moves, first_closed_tour_heuristic, first_tour_heuristic]
  names:
    first_closed_tour_heuristic: [first_closed_tour_heuristics]
    first_tour_heuristic: [first_tour_heuristics]

checks:
  - id: 1a
    title: Tells a legal square from an illegal one
    marks: 1
    compare: is_legal
    inputs: any_square
    cases: 300
    forbid: [mutation]
    hint: Both coordinates run from 0 to dim - 1, and no square of the path may be used again.

  - id: 1b
    title: Lists the legal moves, clockwise
    marks: 1
    compare: legal_moves
    inputs: square_on_board
    cases: 200
    forbid: [mutation]

  - id: 1c-count
    title: Counts the tours
    marks: 1
    compare: count_tours
    inputs: countable_paths
    forbid: [mutation]
    hint: The newest square is at the front, and a path that covers the board is one tour.

  - id: 1c-enum
    title: Lists the tours
    marks: 1
    compare: enum_tours
    inputs: countable_paths
    any_order: true
    forbid: [mutation]
    hint: Each tour is a whole path, with its newest square first.

  - id: 2a-result
    title: "`first` finds the first result"
    marks: 0.5
    pytest: knights_tour_checks.py::test_first_result
    forbid: [mutation]

  - id: 2a-once
    title: "`first` computes each f(x) at most once"
    marks: 0.5
    pytest: knights_tour_checks.py::test_first_once
    forbid: [mutation]

  - id: 2b
    title: Finds a tour, built on `first`
    marks: 2
    compare: first_tour
    inputs: searchable_paths
    validator: open_tour
    forbid: [mutation]
    require: [first]
    follow_through: [first]

  - id: 3a
    title: Orders moves by Warnsdorf's rule
    marks: 1
    compare: ordered_moves
    inputs: square_on_board
    cases: 200
    validator: fewest_onward_first
    forbid: [mutation]

  - id: 3b
    title: Finds a closed tour
    marks: 1
    examples:
      - first_closed_tour_heuristic(6, ((3, 3),))
    validator: closed_tour
    forbid: [mutation]
    follow_through: [first]

  - id: 3c
    title: Finds a tour of a large board
    marks: 1
    compare: first_tour_heuristic
    inputs: large_boards
    validator: open_tour
    limits: {seconds: 40, call_seconds: 25}
    forbid: [scala.mutation]  # Python is exempt, because it has no tail calls.
    follow_through: [first]
    hint: A 40 by 40 tour has 1,600 steps, which may be more nested calls than there is room for.
