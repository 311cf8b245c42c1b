"""The process that runs a submission, and what confines it."""
