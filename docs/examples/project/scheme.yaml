format: 1
title: Shop
file: shop/cart.py
reference: model/shop/cart.py
starter: starter/shop/cart.py
checks:
  - id: vat
    marks: 1
    file: shop/tax.py
    compare: vat
  - id: total
    marks: 2
    examples: ["total([100, 50]) == 180", "total([]) == 0"]
samples:
  - {path: submissions/no_vat, marks: {vat: 1, total: 0}}
