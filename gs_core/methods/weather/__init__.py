"""From daily weather to what the models see of a season."""
