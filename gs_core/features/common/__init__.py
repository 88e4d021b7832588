"""What all features share: results, saved models, budgets, parallel tasks, plot style and output files."""
