"""What the commands and the Python functions do. Each task has one path, which both take."""
