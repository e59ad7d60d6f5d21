"""From settings, or from a record and named weights, to members and to an export."""
