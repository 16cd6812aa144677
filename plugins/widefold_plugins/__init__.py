"""The built-in methods and observers. They use only the names that `widefold` exports."""
