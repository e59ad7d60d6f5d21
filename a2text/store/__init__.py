"""The run folder and the export on disk: their layout, locks, replacing and migrations."""
