"""Published rivals of SequentialUD, and methods that a practitioner would try first.

Every command imports each method's file and `base`. So those import scipy, scikit-learn and the
other modules here only inside the function that uses them.
"""
