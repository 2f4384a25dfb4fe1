def totals(rain):
    return rain.groupby("town", as_index=False)["mm"].mean()
