"""Which crosses to make, and which lines to phenotype next."""
