"""The kinds of member: a `Block` for each, and the growers that make blocks."""
