"""Tables for a paper, and the reproduction that is made of them."""
