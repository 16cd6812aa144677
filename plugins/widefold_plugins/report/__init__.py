"""report.html: a run's results as one page that needs no network."""
