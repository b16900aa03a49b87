"""The monitor's page. It opens on a snapshot; the socket and REST bring the rest."""

from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.middleware.csrf import get_token
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.cache import never_cache

from accounts.pages import SignedIn
from cells.snapshot import snapshot
from monitor.assets import modules_of, script_json
from monitor.pages.composer import PromptForm
from monitor.templatetags.pages import path_of
from organisms.access import Need, granted, organism_for
from organisms.models import Artifact, Event, Organism
from organisms.shapes import Json


def opening_state(organism: Organism) -> Json:
    """What static/js/monitor/reducer.js would make of the whole log."""
    state = snapshot(organism)
    # These may be a little ahead of the snapshot, which does no harm: the events in between only repeat them.
    slugs = Artifact.objects.filter(organism=organism).values_list("slug", flat=True).distinct()
    return state | {"artifacts": list(slugs), "elders": _elders(organism, state)}


def _elders(organism: Organism, state: Json) -> int:
    """The highest id among the cells that were born before the latest prompt started."""
    events = Event.objects.filter(organism=organism, seq__lte=state["seq"])
    prompts = [prompt for prompt in state["prompts"] if prompt["status"] != "queued"]
    prompts.sort(key=lambda prompt: (not prompt["finished_at"], prompt["finished_at"]))  # a held prompt runs late
    # Without a turn to its name, a prompt may have been withdrawn before it started. Only the log can tell.
    if prompts and not prompts[-1]["usage"]["turns"]:
        started = events.filter(type="prompt_started").order_by("-seq").values_list("prompt", flat=True).first()
        prompts = [prompt for prompt in prompts if prompt["id"] == str(started)]
    if not prompts:
        return 0
    births = events.filter(seq__gt=prompts[-1]["seq"], prompt=prompts[-1]["id"], type__in=["cell_boot", "cell_spawned"])
    first = births.order_by("seq").values_list("cell", flat=True).first()
    return first - 1 if first else max((cell["id"] for cell in state["cells"]), default=0)


@login_required
@never_cache
def monitor(request: SignedIn, id: UUID) -> HttpResponse:
    organism = organism_for(request.user, id)
    most = granted(request.user, organism) or Need.READ
    may = {"prompt": most >= Need.PROMPT, "manage": most >= Need.MANAGE}
    form = may["prompt"] and PromptForm(request.user, organism)
    config = {
        "organism": {"id": organism.id, "name": organism.name, "root": organism.root},
        "goesOn": form and form.goes_on,
        "user": request.user.username,
        "may": may,
        "api": "/api/v1/",
        "csrf": get_token(request),
        "urls": {"page": request.path, "organisms": reverse("organisms"), "providers": path_of("providers")},
        "snapshot": opening_state(organism),
    }
    context = {
        "organism": organism,
        "may": may,
        "config": script_json(config),
        "modules": modules_of("js/monitor/live.js"),
        "form": form,
    }
    return render(request, "monitor/organism.html", context)
