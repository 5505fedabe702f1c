"""All that a person sees: the command line, the reports and the live screens."""
