import pytest


def test_withdraws(submission):
    account = submission.Account(10)
    account.withdraw(4)
    account.withdraw(6)
    assert account.balance == 0


def test_refuses_an_overdraft(submission):
    account = submission.Account(10)
    with pytest.raises(submission.Overdrawn):
        account.withdraw(11)
    assert account.balance == 10, "A refused withdrawal must leave the balance alone."
