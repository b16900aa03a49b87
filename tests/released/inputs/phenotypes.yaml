name: lead
description: A goal in, a team's result out.
system_prompt: Delegate the task.
min_boot_energy: 150
tools: [spawn, grant_energy, deny_energy, add_phenotype, ask_user, send_letter, shred_letter]
tool_profiles: [knowledge, code]
---
name: rater
kind: reflex
description: A text in, a score out.
system_prompt: Rate the text.
output_schema: {type: object, properties: {score: {type: integer}}, required: [score]}
---
name: planner
kind: script
description: Makes every kind of call that a replay must not repeat.
tools: [spawn, append_entry]
params:
  unit: {choices: [metres, feet], default: metres}
code: |
  import asyncio, random, time

  state["run_count"] = state.get("run_count", 0) + 1
  if text == "count":
      emit(f"run {state['run_count']}")
      return

  # The replay key of the first call depends on these values.
  nonce = f"{random.random()} {time.time()}"
  results = [await think(f"<<think-plain>> {nonce}")]
  results += [await think("<<think-repeated>>"), await think("<<think-repeated>>")]
  schema = {"type": "object", "properties": {"score": {"type": "integer"}}, "required": ["score"]}
  results.append((await think("<<think-schema>>", schema))["score"])
  results.append((await think("<<think-reflex>>", phenotype="rater", model="small"))["score"])
  await sleep(0.01)
  await artifact_put("nonce", nonce)
  results.append(await append_entry("finished"))
  results.append((await spawn("worker", "<<script-finished-child>>")).splitlines()[-1])
  progress(50, "Half-way")

  async def append_pending_entry():
      try:
          return await append_entry("in flight")
      except RuntimeError as error:
          return str(error).split(":")[0]

  pending = await asyncio.gather(
      think("<<think-pending>>"), spawn("worker", "<<script-pending-child>>"), append_pending_entry()
  )
  results += [result.splitlines()[-1] for result in pending]
  emit({"results": results, "run_count": state["run_count"], "unit": params["unit"], "nonce": nonce})
---
name: splitter
kind: script
node_only: true
description: Words in, one signal for each out.
code: |
  for word in text.split():
      state["word_count"] = state.get("word_count", 0) + 1
      emit(word, index=state["word_count"])
---
name: translator
kind: reflex
description: A word in, its translation out.
system_prompt: Translate the word.
---
name: formatter
kind: script
node_only: true
description: A text in, the text with its context out.
code: |
  emit(f"{context['index']}:{context['language']}:{text}")
---
name: translation
kind: tissue
description: A nested tissue.
cells:
  translate: {phenotype: translator}
edges:
  - {from: in, to: translate}
  - {from: translate, to: out}
---
name: pipeline
kind: tissue
description: Words in, their numbered translations out.
params:
  language: {default: French}
cells:
  split: {phenotype: splitter}
  inner: {phenotype: translation}
  format: {phenotype: formatter}
  collect: {phenotype: join, params: {count: 3, separator: " | "}}
edges:
  - {from: in, to: split}
  - from: split
    to: inner
    condition: "text != 'unroutable'"
    modifier: {set_context: {index: hop.index}}
  - {from: inner, to: format}
  - {from: format, to: collect}
  - {from: collect, to: out}
---
name: all_fields
description: "Every optional field of a mind: größer, 日本語, no."
system_prompt: |
  First line.
    Indented line: 12:30
model: small
min_boot_energy: 60
biomass_multiplier: 1.5
generation_range: [1, 3]
tools: [request_energy, die]
tool_profiles: [web_research]
max_tokens: 50000
max_seconds: 90
default_subscriptions: [topic.reviews]
params:
  rounds: {type: integer, default: 3, minimum: 1, maximum: 5, description: How often to revise.}
  audience: {required: true}
flow:
  phases:
    - {id: draft, label: Draft, description: Write it., when: first}
---
name: page_reader
kind: tool
description: An address in, the page's text out.
tool: browser_fetch
