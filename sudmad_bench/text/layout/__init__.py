"""What a text shows by its layout alone: its headings, and what is not the author's prose."""
