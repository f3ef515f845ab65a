"""One table model, and one way to write a page."""
