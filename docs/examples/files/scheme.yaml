format: 1
title: Rainfall
file: rainfall.py
reference: model.py
provide: [rain.csv, units.py]
limits: {scratch_mb: 1}
checks:
  - id: means
    marks: 1
    examples:
      - monthly_means() == [0.591, 0.787, 0.157]
    tolerance: 0.001
  - id: saves
    marks: 1
    examples:
      - save("note.txt", "wet") == "wet"
samples:
  - {path: submissions/without_numpy.py, marks: 2}
  - {path: submissions/fills_the_disk.py, marks: {means: 1, saves: 0}}
