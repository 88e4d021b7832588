"""The tab of Results that scores new lines."""
