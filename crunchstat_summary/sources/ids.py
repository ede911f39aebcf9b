"""Arvados ids."""


class ClusterId(str):
    """A source that is to be looked up on the cluster, even if a file has the same name."""
