"""Side signals, the test that picks them, and statistics of a whole text."""
