from hypothesis import strategies as st

numbers = st.tuples(st.integers(0, 999))


def near(call):
    return call.returned == call.expected
