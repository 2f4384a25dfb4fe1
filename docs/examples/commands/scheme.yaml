format: 1
title: Counting words
file: words.awk
reference: model.awk
commands: {run: awk -f words.awk}
checks:
  - {id: counts, marks: 2, partial: true, stdin: ["to be or not to be\n", "The cat saw the dog\n"]}
