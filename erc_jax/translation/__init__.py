"""Making a corpus in another language, as EmoHinD and CUTEC were made."""
