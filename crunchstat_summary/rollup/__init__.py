"""Figures over many containers: steps, runs, samples, totals, queues and comparisons."""
