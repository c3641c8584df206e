# Example programs. Each has its test in the suite `examples`.
