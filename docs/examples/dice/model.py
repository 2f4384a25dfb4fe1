import random

while not (guess := input("Your guess: ")).isdigit():
    print("That is no number.")
print("You win" if int(guess) == random.randint(1, 6) else "You lose")
