"""The record of one grading, and its renderers."""
