format: 1
title: Statistics
file: Stats.java
reference: model/Stats.java
checks:
  - {id: public, marks: 6, partial: true, suite: tests/StatsTest.java}
  - {id: hidden, marks: 4, hidden: true, suite: tests/HiddenTest.java}
