"""Comparing what a submission returned with the key, and naming its mistakes."""
