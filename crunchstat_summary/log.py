"""The package's only logger."""

import logging

# arvados-cwl-runner copies warnings into a workflow's status unless they come from a logger of
# exactly this name, so modules share this one and never make child loggers.
logger = logging.getLogger("crunchstat_summary")
logger.addHandler(logging.NullHandler())
