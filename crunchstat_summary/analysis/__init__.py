"""From parsed logs and records to the figures of containers, steps, queues and workflows."""
