from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd


@dataclass
class Reading:
    day: date
    mm: float


def centred(values: np.ndarray) -> np.ndarray:
    return values - values.mean(axis=0)


def totals(rain: pd.DataFrame) -> pd.DataFrame:
    return rain.groupby("town", as_index=False)["mm"].sum()


def wettest(readings: list[Reading]) -> date:
    return max(readings, key=lambda reading: reading.mm).day
