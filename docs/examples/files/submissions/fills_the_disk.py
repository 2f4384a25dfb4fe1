import numpy as np


def monthly_means():
    return [np.mean(month) / 25.4 for month in np.loadtxt("rain.csv", delimiter=",").T]


def save(name, text):
    with open(name, "w") as file:
        file.write(text * 1_000_000)
    return text
