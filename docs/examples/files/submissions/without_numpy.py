from pathlib import Path

import units


def monthly_means():
    rows = [map(float, line.split(",")) for line in open("rain.csv")]
    return [units.inches(sum(month) / len(month)) for month in zip(*rows)]


def save(name, text):
    Path(name).write_text(text)
    return Path(name).read_text()
