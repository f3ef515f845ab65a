"""From a name, a class or a function to a configured component, and what that depends on."""
