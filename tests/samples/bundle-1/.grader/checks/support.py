def adds_up(call):
    return sum(call.returned) == call.args[0]

