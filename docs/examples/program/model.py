import csv
import sys

if len(sys.argv) != 3:
    sys.exit("usage: totals.py SALES TOTALS")
totals = {}
with open(sys.argv[1], newline="") as sales:
    for row in csv.DictReader(sales):
        totals[row["shop"]] = totals.get(row["shop"], 0) + float(row["amount"])
with open(sys.argv[2], "w", newline="") as out:
    csv.writer(out).writerows(sorted(totals.items()))
print("Shops:", len(totals))
