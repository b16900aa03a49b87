"""One module for each wire protocol, whose `Protocol` is a `Client`.

A module serves the provider kind that it is named after; `chat_completions` serves all the others.
"""
