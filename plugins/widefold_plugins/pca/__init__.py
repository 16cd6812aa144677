"""Principal components, classical and robust, with outlier flags."""
