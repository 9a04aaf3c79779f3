def describe(frame, ram, rom):
    for body in frame["bodies"]:
        body["health"] = 1
