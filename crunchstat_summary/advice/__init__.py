"""From a step's containers to the request that it should make, and to findings."""
