"""From a definition to a plan and its problems."""
