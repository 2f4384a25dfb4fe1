format: 1
title: One roll
file: roll.py
reference: model.py
checks:
  - id: game
    marks: 2
    stdin: ["3\n", "4\n", "three\n3\n"]
    rejects: [three]
    dice: {rolls: [3], of: 1..6}
