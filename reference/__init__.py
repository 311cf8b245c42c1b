"""The built-in assignments' reference solutions, each with its known mistakes."""
