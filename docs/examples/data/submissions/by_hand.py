import pandas as pd


def centred(values):
    means = values.sum(axis=0) / len(values)
    return [list(row - means) for row in values]


def totals(rain):
    sums = {}
    for town, mm in zip(rain["town"], rain["mm"]):
        sums[town] = sums.get(town, 0) + mm
    return pd.DataFrame(sums.items(), columns=["town", "mm"])


def wettest(readings):
    return sorted(readings, key=lambda reading: -reading.mm)[0].day
