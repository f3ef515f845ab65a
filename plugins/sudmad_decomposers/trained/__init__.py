"""Methods that learn from labelled problems."""
