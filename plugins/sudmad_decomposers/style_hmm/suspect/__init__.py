"""The test of a suspected passage, which measures style with the backgrounds of `style-hmm`."""
