"""Figures over many containers: steps, totals, queues, and the change from a baseline."""
