"""Finding, from a text's layout alone, its headings and whatever is not the author's prose."""
