import logging
import threading
import time
import warnings
from argparse import Namespace

from celery import Celery
from celery.beat import Service
from celery.exceptions import CPendingDeprecationWarning
from django.conf import settings
from django.core.management import CommandError

from zygote_site.startup import prepare

BEAT_RESTART_DELAY_SECONDS = 5

logger = logging.getLogger(__name__)


def run_beat(app: Celery) -> None:
    """Run Celery's scheduler, and restart it after an exception."""
    while True:
        try:
            return Service(app).start()
        except Exception:
            logger.exception("The scheduler of periodic jobs failed, and restarts in %s s.", BEAT_RESTART_DELAY_SECONDS)
        time.sleep(BEAT_RESTART_DELAY_SECONDS)


def run(options: Namespace) -> None:
    if not settings.REDIS_URL:
        raise CommandError("A worker needs REDIS_URL. Without Redis, `zygote serve` runs the jobs itself.")
    prepare()

    from zygote_site.celery import app

    if options.beat:
        # A thread, where Celery's --beat would fork a process that outlives a killed worker.
        threading.Thread(target=run_beat, args=[app], daemon=True).start()
    # While Redis is away the worker says so at each try; beat would add a traceback for each job.
    logging.getLogger("celery.beat").setLevel(logging.CRITICAL)
    warnings.simplefilter("ignore", CPendingDeprecationWarning)
    print("The worker is at work.", flush=True)
    quiet = ["--without-mingle", "--without-gossip", "--without-heartbeat"]
    app.worker_main(["--quiet", "worker", "--pool=threads", f"--concurrency={options.concurrency}", *quiet])
