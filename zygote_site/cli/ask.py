import json
import signal
import sys
from argparse import Namespace
from contextlib import suppress

from django.core.management import CommandError

from monitor.terminal.words import Json, harmless, one_line
from zygote_site.asking import Interrupted, OnEvent, ask, resume
from zygote_site.cli.failures import INTERRUPTED
from zygote_site.home import MAX_FILE_BYTES, as_text

PAUSED = 3
RAISED_BY = {"energy": "--energy", "cost": "--max-cost", "tokens": "--max-tokens", "turns": "--max-turns"}
KEPT_LIMITS = {"max_cost_usd": "--max-cost", "max_tokens": "--max-tokens", "max_turns": "--max-turns"}


def run(options: Namespace) -> int:
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:  # not under nohup
            signal.signal(number, signal.default_int_handler)
    found: dict[tuple[str, str], bool] = {}
    invented: set[str] = set()

    def note(event: Json) -> None:
        if event["type"] == "citations":
            found.update({(each["slug"], each["quote"]): each["found"] for each in event["data"]["citations"]})
        elif event["type"] == "phenotype_added":
            invented.add(event["data"]["name"])

    try:
        prompt = (resumed if options.resume else asked)(options, note)
    except Interrupted as interrupt:
        report(interrupt.prompt, options.json)
        return INTERRUPTED
    for (slug, quote), is_found in found.items():
        if not is_found and quote in (prompt["answer"] or ""):
            print(f'Warning: {one_line(slug)} does not say what is quoted: "{one_line(quote)}"', file=sys.stderr)
    for name in map(one_line, sorted(invented)):
        print(f"Keep its invention with: zygote keep {name} --organism {prompt['organism']}", file=sys.stderr)
    report(prompt, options.json)
    return PAUSED if prompt["status"] == "paused" else 0 if prompt["status"] == "done" else 1


def resumed(options: Namespace, on_event: OnEvent) -> Json:
    limits = ("energy", "max_cost", "max_tokens", "max_turns")
    others = ("text", "model", *limits, "root", "param", "file", "approve", "organism")
    if any(getattr(options, name) not in (None, "", []) for name in others):
        raise CommandError("--resume goes on with a prompt as it was sent, so it takes only --json.")
    return resume(options.resume, on_event=on_event, show=True)


def asked(options: Namespace, on_event: OnEvent) -> Json:
    if options.text is None:
        raise CommandError('Give a prompt, as in: zygote ask "Why is the sky blue?"')
    return ask(
        piped_text() if options.text == "-" else options.text,
        model=options.model,
        energy=options.energy,
        max_cost=options.max_cost,
        max_tokens=options.max_tokens,
        max_turns=options.max_turns,
        root=options.root,
        params=dict(options.param),
        files=options.file,
        approve=options.approve,
        organism=options.organism,
        on_event=on_event,
        show=True,
    )


def piped_text() -> str:
    text = as_text(sys.stdin.buffer.read(MAX_FILE_BYTES + 1), "The prompt on stdin")
    with suppress(OSError):
        sys.stdin = open("/dev/tty")  # noqa: SIM115  (so that questions can still be answered)
    return text


def report(prompt: Json, as_json: bool) -> None:
    print(harmless(ending(prompt)), file=sys.stderr, flush=True)
    if as_json:
        print(json.dumps(prompt))
    elif prompt["answer"] is not None:
        # A file or a pipe gets the answer exactly; a terminal would obey its escape codes.
        print(f"\n{harmless(prompt['answer'])}" if sys.stdout.isatty() else prompt["answer"])


def ending(prompt: Json) -> str:
    status, reason = prompt["status"], prompt["stop_reason"]
    if status == "paused":
        cause = prompt["error"] or "Someone paused it."
        return f"Paused: {cause}\nIts work is saved. Go on with: zygote ask --resume {prompt['id']}"
    if status != "done":
        return f"{status.capitalize()}. {prompt['error'] or ''}".rstrip()
    again = f"zygote ask --organism {prompt['organism']}"
    if reason == "answered":
        return f"Follow up with: {again} TEXT"
    remedy = RAISED_BY.get(reason) or f"max_{'seconds' if reason == 'time' else reason} in config.yaml"
    cut = f"This answer is partial: the prompt reached its {reason} limit. Raise that with {remedy}."
    if not remembers(prompt["organism"]):
        return f"{cut}\nAsk again with: {again} TEXT"
    limits = prompt["limits"]
    same = " ".join(f"{option} {limits[name]}" for name, option in KEPT_LIMITS.items())
    return f'{cut}\nGo on with: {again} {same} "Go on from where you stopped, and finish the answer."'


def remembers(organism_id: str) -> bool:
    from organisms.genes import can_go_on, genome_of
    from organisms.models import Organism

    organism = Organism.objects.filter(pk=organism_id).first()
    return organism is not None and can_go_on(genome_of(organism).get(organism.root))
