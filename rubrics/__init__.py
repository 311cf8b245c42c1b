"""The built-in rubrics, with their assignment texts and data."""

DEFAULT = "logistic-regression"
