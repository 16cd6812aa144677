"""Sample space, robust estimates and outlier cut-offs for the PCA methods."""
