"""Rolling classification, the baseline for naming authors from samples."""
