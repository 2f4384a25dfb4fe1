import csv
import sys

if len(sys.argv) != 3:
    sys.exit("usage: totals.py SALES TOTALS")
totals = {row["shop"]: row["amount"] for row in csv.DictReader(open(sys.argv[1]))}
with open(sys.argv[2], "w", newline="") as out:
    csv.writer(out).writerows(sorted(totals.items()))
print("Shops:", len(totals))
