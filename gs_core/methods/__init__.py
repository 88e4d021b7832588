"""The statistics: the domain's types and arrays in, typed results out."""
