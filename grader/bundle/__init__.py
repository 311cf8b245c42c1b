"""What an instructor hands out: starters, student bundles and Gradescope bundles."""
