"""Arguments and results as plain data: converting, comparing and showing them."""
