from argparse import Namespace

from zygote_site.startup import prepare


def run(options: Namespace) -> int:
    prepare()

    from zygote_site.trying import attend

    return attend(options)
