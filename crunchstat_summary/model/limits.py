"""How memory stands to its limit, in the same terms for symptoms, diagnosis and advice."""

from ..units import MIB

# A peak this high may have been followed by a rise, between samples, to the limit itself.
NEAR_LIMIT_SHARE = 0.9
# A peak this high did reach the limit, where the kernel takes back page cache, or kills.
AT_LIMIT_SHARE = 0.985
# Use above this shows that nothing holds the container to its request.
UNENFORCED_SHARE = 1.05
# A heap times this factor, with these bytes, is sure to hold a JVM of which nothing else is known.
SHARED_HEAP_FACTOR, SHARED_HEAP_BYTES = 1.25, 512 * MIB
