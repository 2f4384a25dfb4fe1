import numpy as np
from units import inches


def monthly_means():
    return inches(np.loadtxt("rain.csv", delimiter=",").mean(axis=0))


def save(name, text):
    with open(name, "w") as file:
        file.write(text)
    with open(name) as file:
        return file.read()
