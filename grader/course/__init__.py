"""A whole class, from the course system's download to its upload."""
