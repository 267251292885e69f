"""Forms for the pages on symbols, the basis, feed health and the clean tape."""
