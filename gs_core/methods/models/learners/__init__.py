"""Machine learning from libraries. Whatever is tuned is tuned on the training lines alone."""
