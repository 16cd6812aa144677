"""Normal mixtures with sparse means."""
