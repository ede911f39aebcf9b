"""How full a container's disk got, in the same terms for advice and reports."""

from .container import Container

DISK_FULL_SHARE = 0.9
DISK_OWN_SHARE = 0.25


def is_disk_nearly_full(container: Container) -> bool:
    """Whether the temp folder's file system nearly filled, whoever filled it."""
    return (container.disk_peak_ratio or 0) >= DISK_FULL_SHARE


def filled_the_disk(container: Container) -> bool:
    """Whether the disk was nearly full, and much of what it held was this container's."""
    own_share = (container.tmp_used_bytes() or 0) / (container.disk_peak_bytes or 1)
    return is_disk_nearly_full(container) and own_share >= DISK_OWN_SHARE
