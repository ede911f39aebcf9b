"""The style sheets and scripts that every page embeds. A package, so that they are installed."""
