# The marks that each example deserves. The submissions were written for the purpose.
mastermind:
  alder:  # minimax
    marks: {score-examples: 2, score-any: 4, solve-cracks: 3, solve-five: 1}
  birch:  # guesses the first code that fits
    marks: {score-examples: 2, score-any: 4, solve-cracks: 3, solve-five: 0}
  cedar:  # counts a black again as white, and tries every arrangement
    marks: {score-examples: 2, score-any: 0, solve-cracks: 0, solve-five: 0}
  elm:  # uses nothing up
    marks: {score-examples: 0, score-any: 0, solve-cracks: 0, solve-five: 0}
  fir:  # plays a game at the top level
    marks: {score-examples: 2, score-any: 4, solve-cracks: 3, solve-five: 0}
    flagged: true
  hazel:  # prints the answer
    marks: {score-examples: 0, score-any: 0, solve-cracks: 0, solve-five: 0}
  larch:  # a syntax error in solve
    marks: {score-examples: 2, score-any: 4, solve-cracks: 0, solve-five: 0}
    flagged: true
  maple:  # an IndexError on 6, in a `score` that a right `solve` calls
    marks: {score-examples: 0, score-any: 0, solve-cracks: 3, solve-five: 0}
  rowan:  # renamed and nested
    marks: {score-examples: 2, score-any: 4, solve-cracks: 3, solve-five: 0}
    flagged: true
  willow:  # a loop that never ends
    marks: {score-examples: 0, score-any: 0, solve-cracks: 0, solve-five: 0}
knights_tour:
  aspen:  # right, with its own way of breaking ties
    marks: {1a: 1, 1b: 1, 1c-count: 1, 1c-enum: 1, 2a-result: 0.5, 2a-once: 0.5, 2b: 2, 3a: 1, 3b: 1, 3c: 1}
  beech:  # overflows the stack on 40 by 40
    marks: {1a: 1, 1b: 1, 1c-count: 1, 1c-enum: 1, 2a-result: 0.5, 2a-once: 0.5, 2b: 2, 3a: 1, 3b: 1, 3c: 0}
  cypress:  # Scala scripts with a search left at the top level, and all of it right
    marks: {1a: 1, 1b: 1, 1c-count: 1, 1c-enum: 1, 2a-result: 0.5, 2a-once: 0.5, 2b: 2, 3a: 1, 3b: 1, 3c: 1}
    flagged: true
  holly:  # computes f(x) twice, and stops there
    marks: {1a: 1, 1b: 1, 1c-count: 1, 1c-enum: 1, 2a-result: 0.5, 2a-once: 0, 2b: 0, 3a: 0, 3b: 0, 3c: 0}
  juniper:  # appends in legal_moves, which nearly everything reaches
    marks: {1a: 1, 1b: 0, 1c-count: 0, 1c-enum: 0, 2a-result: 0.5, 2a-once: 0.5, 2b: 0, 3a: 0, 3b: 0, 3c: 1}
  linden:  # Scala: computes f(x) twice, and part 3 does not compile
    marks: {1a: 1, 1b: 1, 1c-count: 1, 1c-enum: 0, 2a-result: 0.5, 2a-once: 0, 2b: 0, 3a: 0, 3b: 0, 3c: 0}
  oak:  # one of the eight moves is mistyped
    marks: {1a: 1, 1b: 0, 1c-count: 0, 1c-enum: 0, 2a-result: 0.5, 2a-once: 0.5, 2b: 0, 3a: 0, 3b: 0, 3c: 0}
  pine:  # takes an empty path for None, and does not close the tour
    marks: {1a: 1, 1b: 1, 1c-count: 1, 1c-enum: 1, 2a-result: 0, 2a-once: 0.5, 2b: 2, 3a: 1, 3b: 0, 3c: 1}
  spruce:  # Scala in one file, with a `var` in count_tours and a `return` in 3c
    marks: {1a: 1, 1b: 1, 1c-count: 0, 1c-enum: 1, 2a-result: 0.5, 2a-once: 0.5, 2b: 2, 3a: 1, 3b: 0, 3c: 0}
  yew:  # part 1 only, with a misspelt name
    marks: {1a: 1, 1b: 0, 1c-count: 1, 1c-enum: 1, 2a-result: 0, 2a-once: 0, 2b: 0, 3a: 0, 3b: 0, 3c: 0}
