"""An organism in a terminal. Nothing here needs Django, so it can also show one on another machine."""
