"""Which parts of the genome bear on a trait, and which genes lie there."""
