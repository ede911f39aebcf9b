"""The version of this release."""

__version__ = "5.0.0"
