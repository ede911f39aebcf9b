"""CWL: the standard, the hints that Arvados adds to it, and a patch for both."""
