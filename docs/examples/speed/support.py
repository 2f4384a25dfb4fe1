long_lists = [(list(range(50_000)),), ([*range(50_000), 7],)]
