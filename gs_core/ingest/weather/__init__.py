"""Weather, soil and the environments that they describe."""
