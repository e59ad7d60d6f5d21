"""From a corpus to a run: folds, jobs, stacking, the time limit and distilling."""
