"""A file or notebook, reduced to the statements worth running."""
