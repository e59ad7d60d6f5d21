"""Searching for members' options, and scoring the result on rows that the search never saw."""
