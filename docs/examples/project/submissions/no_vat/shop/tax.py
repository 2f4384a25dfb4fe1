def vat(pence):
    return pence * 20 // 100
