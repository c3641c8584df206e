"""The program behind tools/bench."""
