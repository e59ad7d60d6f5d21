"""One small, fast model that learns a stack's scores."""
