"""Files that widefold writes for the user to start from: a workflow, and a plugin."""
