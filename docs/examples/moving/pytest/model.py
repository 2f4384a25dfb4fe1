def initials(name: str) -> str:
    return "".join(word[0] for word in name.split()).upper()


def greet():
    print(f"Hello, {initials(input('Name? '))}")
