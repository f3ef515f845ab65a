"""The findings on a user's own text, in the terminal and as pages."""
