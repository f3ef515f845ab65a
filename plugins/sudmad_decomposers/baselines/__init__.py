"""Published rivals of SequentialUD, and two methods that a practitioner would try first."""
