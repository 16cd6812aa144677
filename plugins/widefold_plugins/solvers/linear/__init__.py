"""A linear model for every feature: designs, fits, variance priors and subset searches."""
