"""Jinja2 templates. A package, so that they are installed."""
