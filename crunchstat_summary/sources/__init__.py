"""Where logs come from. Only this package touches files, the network or the Arvados SDK."""
