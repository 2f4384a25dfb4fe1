def test_half(submission, reference):
    assert submission.half(3) == reference.half(3)
