def vat(pence: int) -> int:
    return pence // 5
