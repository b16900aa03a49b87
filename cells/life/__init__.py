"""An organism in memory.

Every change is made between two awaits, together with the rows and events that record it. So whenever the journal
looks, it finds a state from which another runner could go on.
"""
