from organisms import expiry
from organisms.jobs import job

expire = job(every=60)(expiry.expire)
