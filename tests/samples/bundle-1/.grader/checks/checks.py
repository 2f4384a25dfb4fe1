def test_zero(submission):
    assert submission.double(0) == 0

