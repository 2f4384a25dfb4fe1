class Tank:
    def __init__(self, capacity):
        self.capacity, self.litres = capacity, 0

    def fill(self, litres):
        if self.litres + litres > self.capacity:
            raise ValueError("overflow")
        self.litres += litres
