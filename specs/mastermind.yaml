format: 1
title: Mastermind
file: mastermind.py
reference: ../reference/mastermind.py
support: mastermind_support.py
handout: mastermind/handout.md
starter: mastermind/starter.py
limits: {seconds: 5, memory_mb: 512}
locate: true

checks:
  - id: score-examples
    title: The handout's examples
    marks: 2
    examples:
      - score([1, 2, 4, 6], [1, 2, 4, 6]) == (4, 0)
      - score([1, 2, 4, 6], [1, 1, 5, 5]) == (1, 0)
      - score([1, 2, 4, 6], [1, 1, 2, 5]) == (1, 1)
      - score([1, 1, 2, 3], [4, 4, 1, 4]) == (0, 1)
      - score([1, 2, 3, 4], [6, 1, 1, 1]) == (0, 1)
      - score([1, 1, 2, 2], [3, 3, 1, 1]) == (0, 2)

  - id: score-any
    title: Scores any guess
    marks: 4
    compare: score
    inputs: code_pairs
    cases: 1000
    hint: A number is used up once it is matched.

  - id: solve-cracks
    title: Cracks a secret within ten guesses
    marks: 3
    pytest: mastermind_checks.py::test_cracks_within_ten
    follow_through: [score]
    limits: &games {seconds: 180, call_seconds: 15}
    hint: Keep the codes that fit every answer so far, and guess one of those.

  - id: solve-five
    title: Never needs more than five guesses
    marks: 1
    pytest: mastermind_checks.py::test_cracks_within_five
    follow_through: [score]
    limits: *games
    hidden: true
    hint: Choose the guess whose worst answer leaves the fewest codes.

misconceptions:
  - name: Nothing is used up
    file: mastermind/mistakes/nothing_used_up.py
    hint: One number in the secret can earn only one peg. Cross it off once it has.
  - name: A black is counted again as white
    file: mastermind/mistakes/black_counted_again.py
    hint: A guessed number that earned a black peg is used up, and cannot earn a white one too.
  - name: One pass
    file: mastermind/mistakes/one_pass.py
    hint: Find all the black pegs first, or a white may take a number that a later black needs.
  - name: index() taken for the position
    file: mastermind/mistakes/index_as_position.py
    hint: "`index` finds only the first copy of a number. Compare the two codes place by place."
  - name: Colours counted, not pegs
    file: mastermind/mistakes/distinct_colours.py
    hint: A number that is twice in both codes earns two pegs, and a set keeps only one copy.
