"""Judging: what the code does as it stands, against the key. It knows nothing of whose fault."""
