"""Users' files: each format is read into a Table, and one path leads from a Table to dialogues."""
