from organisms.jobs import job
from organisms.triggers import firing

fire_due = job(every=5)(firing.fire_due)
