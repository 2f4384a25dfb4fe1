numbers = [int(input()) for _ in range(int(input()))]
print("Total: ", sum(numbers))
print("Largest:", max(numbers))
