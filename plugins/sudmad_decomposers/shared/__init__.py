"""Steps that several methods share.

Only `base` and `fill` are quick to import. Import the others inside the function that uses them.
"""
