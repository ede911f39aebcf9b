"""Abacus, a made-up scheduler: a runner and an engine, each added as any real one is."""
