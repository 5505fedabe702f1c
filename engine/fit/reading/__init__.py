"""From a CSV or xlsx file to named columns of numbers."""
