class Overdrawn(Exception):
    pass


class Account:
    def __init__(self, balance):
        self.balance = balance

    def withdraw(self, amount):
        self.balance -= amount
        if self.balance < 0:
            raise Overdrawn("not enough money")
