from hypothesis import strategies as st

lists = st.tuples(st.lists(st.integers(0, 9), max_size=4))
