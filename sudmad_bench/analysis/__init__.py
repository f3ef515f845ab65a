"""Every figure and test: leaderboards, comparisons, errors and the tables of a paper."""
