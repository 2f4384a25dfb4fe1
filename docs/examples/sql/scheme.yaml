format: 1
title: Who passed
file: passed.sql
reference: model.sql
checks:
  - {id: query, marks: 2, suite: test_query.py}
