name: receptionist
description: >-
  Gives each context.channel a node of its own, added to the tissue when the channel is first seen, and passes it the
  text. Out: that node's answer, with hop.channel.
kind: script
node_only: true
tools: [mutate]
params:
  phenotype: {default: conversation, description: What each channel gets.}
  key: {default: channel, description: The field of the context that names the channel.}
code: |
  channel = str(context.get(params["key"]) or "default")
  name = "".join([c if c in "abcdefghijklmnopqrstuvwxyz0123456789_" else f"-{ord(c):x}-" for c in channel])
  if len(name) > 56:
      digest = 0
      for c in channel:
          digest = (digest * 1114123 + ord(c)) % (2**107 - 1)
      name = f"{name[:26]}--{digest:x}"
  name = f"channel_{name}"
  try:
      answer = await send_message(f"node.{name}", text, wait=True)
  except RuntimeError as error:
      if not str(error).startswith("no_node:"):
          raise
      await mutate({"add_nodes": [{"name": name, "phenotype": params["phenotype"]}]}, f"The channel {channel} is new.")
      answer = await send_message(f"node.{name}", text, wait=True)
  emit(answer, channel=channel)
