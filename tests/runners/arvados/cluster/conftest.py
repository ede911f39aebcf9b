from tests.support.cluster.fixtures import impatient, no_settings, serve

__all__ = ["impatient", "no_settings", "serve"]
