"""One HTML file that replays an organism with no server: the monitor's own scripts, and the whole history."""

from base64 import b64encode
from collections import defaultdict
from hashlib import sha256
from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.template.loader import render_to_string

from accounts.errors import Conflict
from accounts.pages import SignedIn
from cells.api.portable import download
from cells.models import Entry
from cells.snapshot import entry_json, frozen
from monitor import assets
from organisms.access import organism_for
from organisms.artifacts import Version
from organisms.log import events_after, iso
from organisms.models import Artifact, Organism
from organisms.shapes import Json
from organisms.versions import difference


def _transcripts(organism: Organism) -> dict[int, list[Json]]:
    transcripts = defaultdict(list)
    for entry in Entry.objects.filter(organism=organism).order_by("cell", "number"):
        transcripts[entry.cell].append(entry_json(entry))
    return transcripts


def _artifacts(organism: Organism) -> dict[str, list[Json]]:
    artifacts: dict[str, list[Json]] = defaultdict(list)
    before: dict[str, Version] = {}
    for row in Artifact.objects.filter(organism=organism).order_by("id"):
        version = Version(row.slug, len(artifacts[row.slug]) + 1, row.content, row.cell, row.at, row.source)
        public = {name: getattr(version, name) for name in Version.__slots__} | {"at": iso(row.at)}
        try:
            # A first version's difference would only repeat it.
            public["diff"] = difference(before[row.slug], version) if row.slug in before else None
        except Conflict as refusal:
            public["diff"] = refusal.detail
        artifacts[row.slug].append(public)
        before[row.slug] = version
    return artifacts


def replay_html(organism: Organism) -> str:
    with frozen(organism) as then:
        events = events_after(then.pk, 0, then.last_seq)
        history = {"events": events, "transcripts": _transcripts(then), "artifacts": _artifacts(then)}
    about = {"id": then.id, "name": then.name, "root": then.root}
    modules = assets.modules_of("js/monitor/offline.js")
    import_map = assets.script_json({"imports": {name: assets.packed(name) for name in modules.needed}})
    context = {
        "organism": then,
        "config": assets.script_json({"organism": about, "offline": True, "may": {}, "history": history}),
        "import_map": import_map,
        "import_map_hash": b64encode(sha256(import_map.encode()).digest()).decode(),
        "entry": assets.packed_entry(modules),
        "theme": assets.packed("js/theme.js"),
        "icon": assets.packed("img/mark.svg"),
        "styles": [assets.packed(name) for name in ("css/base.css", *modules.styles)],
        "licences": assets.licences(modules.needed),
    }
    return render_to_string("monitor/offline.html", context)


@login_required
def replay(request: SignedIn, id: UUID) -> HttpResponse:
    organism = organism_for(request.user, id)
    return download(organism, "html", replay_html(organism))
