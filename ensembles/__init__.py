"""Folds, out-of-fold runs, combining, calibration and metrics. It knows nothing about text.

Targets are a float matrix of rows by labels, holding 1, 0, or NaN where a label is unknown.
"""
