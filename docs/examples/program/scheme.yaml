format: 1
title: Totals
file: totals.py
reference: model.py
checks:
  - id: command
    marks: 3
    ignore: [words]    # on the screen, only the numbers count
    tolerance: 0.005
    runs:
      - {args: [in.csv, out.csv], files: {in.csv: "shop,amount\nYork,2.1\nBath,4\nYork,0.2\n"}}
      - {args: [in.csv], contains: usage}
samples:
  - {path: submissions/own_words.py, marks: 3}
  - {path: submissions/keeps_the_last.py, marks: 0}
