"""What the editor starts a phenotype from when its kind needs more than a system prompt. Each runs as it is."""

STARTERS = {
    "script": """\
code: |
  # It sees text, hop, context, params and state, and can await think(...) and its tools.
  emit(f"That is {len(text.split())} words.")
""",
    "tool": """\
tool: browser_fetch
""",
    "tissue": """\
cells:
  tag: {phenotype: label, params: {prefix: "Noted:"}}
  deep: {phenotype: stem}
edges:
  - {from: in, to: deep, condition: "text.endsWith('?')"}
  - {from: in, to: tag, default: true}
  - {from: deep, to: out}
  - {from: tag, to: out}
""",
}
