"""The language of `sbatch`: its options, the lines to paste, and the patch of a script."""
