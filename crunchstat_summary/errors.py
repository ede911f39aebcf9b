"""The errors that callers may catch. Each message is one line that a person can act on."""


class Error(Exception):
    """The base of every error that this package raises on purpose."""


class SourceError(Error):
    """A source can't be read, or is no log."""


class UsageError(Error, ValueError):
    """An argument makes no sense."""
