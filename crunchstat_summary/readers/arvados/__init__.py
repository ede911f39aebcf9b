"""The reader of Arvados log collections and records."""
