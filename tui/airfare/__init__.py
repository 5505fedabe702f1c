"""The views and the report of the airfare study."""
