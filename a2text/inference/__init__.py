"""Using a finished run: its SavedModel, predicting, evaluating and explaining."""
