"""Uploaded files, the search of all that an organism holds, and the check of what an answer quotes from it."""
