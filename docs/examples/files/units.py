def inches(millimetres):
    return millimetres / 25.4
