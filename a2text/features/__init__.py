"""What is fitted to fields: the test that picks signals, and regression on n-grams."""
