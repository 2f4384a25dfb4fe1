def vat(pence):
    raise NotImplementedError
