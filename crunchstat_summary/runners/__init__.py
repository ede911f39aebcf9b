"""Readers turn the files of one runner into containers. `registry` lists them."""
