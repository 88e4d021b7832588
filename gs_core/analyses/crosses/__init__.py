"""The crosses among chosen parents, a mating plan from them, and the lines to phenotype next."""
