from django.dispatch import Signal

# Sent after a change to a stored phenotype or tool profile has been committed.
genome_changed = Signal()
