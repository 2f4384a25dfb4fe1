import pandas as pd
from hypothesis import strategies as st

rows = st.tuples(
    st.sampled_from(["Ayr", "Bath", "Cork"]), st.integers(0, 400).map(lambda n: n / 10)
)
tables = st.lists(rows, min_size=1).map(lambda each: (pd.DataFrame(each, columns=["town", "mm"]),))
