"""Why a container failed: one verdict for every runner, from the facts that it gives."""
