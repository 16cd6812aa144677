"""The mathematics behind the methods, where it is long or several share it."""
