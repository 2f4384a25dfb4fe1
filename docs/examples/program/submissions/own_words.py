import argparse
from collections import Counter

parser = argparse.ArgumentParser()
parser.add_argument("sales")
parser.add_argument("totals")
args = parser.parse_args()
totals = Counter()
for line in open(args.sales).readlines()[1:]:
    shop, amount = line.split(",")
    totals[shop] += float(amount)
with open(args.totals, "w") as out:
    for shop in sorted(totals):
        print(f"{shop},{totals[shop]:.2f}", file=out)
print(f"Added up {len(totals)} shops.")
