from hypothesis import strategies as st

numbers = st.tuples(st.integers(2, 500))


def divides(call):
    (n,) = call.args
    if call.returned in range(2, n + 1) and n % call.returned == 0:
        return True
    return f"That is no factor of {n}."
