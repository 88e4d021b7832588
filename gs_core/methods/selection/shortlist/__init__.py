"""From the values of several traits to a list of candidates, with a reason for each."""
