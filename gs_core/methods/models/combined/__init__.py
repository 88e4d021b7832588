"""The default model: trials, markers, pedigree and each line's own records in one mixed model."""
