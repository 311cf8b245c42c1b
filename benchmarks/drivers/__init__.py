"""Code that runs inside the timed processes, and so imports as little as it can."""
