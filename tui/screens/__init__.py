"""The Textual screens and dialogs."""
