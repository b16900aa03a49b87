name: label
description: Puts a fixed text in front of each signal's. The hop passes on, without any error_code.
kind: script
node_only: true
params:
  prefix: {default: "", description: What goes in front.}
code: |
  emit(f"{params.get('prefix', '')} {text}".strip(), **{key: hop[key] for key in hop if key != "error_code"})
---
name: fetch_page
description: An address in, the page's text out. A failure has a hop.error_code, such as target_blocked.
kind: tool
node_only: true
tool: browser_fetch
---
name: search_web
description: Keywords in, search results out. A failure has a hop.error_code.
kind: tool
node_only: true
tool: browser_search
---
name: run_code
description: Python in, what it printed and its last value out. A failure has a hop.error_code.
kind: tool
node_only: true
tool: run_python
