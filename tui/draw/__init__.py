"""Drawing with styled text. Nothing here knows of Textual or of either study."""
