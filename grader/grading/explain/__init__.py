"""Explaining: a small failing call, a line and a name for each loss. It changes no point."""
