"""Records and logs from an Arvados cluster. The SDK is imported when a connection is made."""
