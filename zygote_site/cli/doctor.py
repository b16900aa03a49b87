from argparse import Namespace

from monitor.terminal.words import harmless
from zygote_site.startup import configure


def run(options: Namespace) -> int:
    configure()

    from zygote_site.health import examine

    failed = False
    for subject, finding in examine():
        print(harmless(f"{finding.level:<5} {subject:<11} {finding.text}"), flush=True)
        if finding.remedy:
            print(harmless(f"{'':<17} -> {finding.remedy}"))
        failed |= finding.level == "FAIL"
    return int(failed)
