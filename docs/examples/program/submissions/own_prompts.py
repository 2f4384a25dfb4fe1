print("Count:")
numbers = []
for _ in range(int(input())):
    numbers.append(int(input("> ")))
print("Total:", sum(numbers), " ")
print("Largest:", max(numbers))
print()
