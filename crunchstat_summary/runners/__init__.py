"""Runners turn their own files into containers and facts. `registry` lists them."""
