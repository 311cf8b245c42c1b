"""YAML and data files, read into a validated rubric."""
