count = int(input("How many numbers? "))
numbers = [int(input("Next: ")) for _ in range(count)]
print("Total:", sum(numbers))
print("Largest:", max(numbers))
