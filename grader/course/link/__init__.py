"""The link to a course system: work straight from its API, and grades straight back.

`interface.py` says what a course system provides, and `session.py` is its only way to the network.
"""
