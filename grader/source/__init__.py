"""Python source as text and trees: notebooks, statements, and what each statement needs."""
