"""Figures over many containers: steps, runs, samples, totals, queues, and the change from a baseline."""
