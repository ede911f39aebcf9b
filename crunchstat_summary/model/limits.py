"""How memory stands to its limit, in the same terms for symptoms, diagnosis and advice."""

# A peak this high may have been followed by a rise, between samples, to the limit itself.
NEAR_LIMIT_SHARE = 0.9
# A peak this high did reach the limit, where the kernel takes back page cache, or kills.
AT_LIMIT_SHARE = 0.985
# Use above this shows that nothing holds the container to its request.
UNENFORCED_SHARE = 1.05
