format: 1
title: Bike trips
file: trips.ipynb
reference: model.ipynb
starter: starter.ipynb
provide: [trips.csv]
checks:
  - {id: timed, marks: 1, examples: [timed], cell: Question 1}
  - {id: speed, marks: 1, examples: [mean_speed == 13.0], tolerance: 0.1}
  - {id: stations, marks: 2, examples: [by_station], any_order: true}
samples:
  - {path: submissions/own_way.ipynb, marks: 4}
  - {path: submissions/loses_a_trip.ipynb, marks: 2}
