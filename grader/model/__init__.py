"""The plain data that all layers share: values, rubrics, keys and submissions."""
