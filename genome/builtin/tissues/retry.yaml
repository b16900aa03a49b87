name: retry
description: >-
  Sends a signal again, after a growing pause, when its failure comes back. In: the work, and the worker's failures
  (condition hop.error_code != ''). Out: hop.route 'try', for the worker, or 'gave_up', with the last failure.
kind: tissue
node_only: true
params:
  attempts: {default: 3, minimum: 1, description: Tries in all.}
  seconds: {default: 1.0, minimum: 0, description: "The first pause. Each later one is twice as long, with some jitter."}
  max_seconds: {default: 60.0, minimum: 0, description: The longest pause.}
  never:
    default: [target_blocked, not_approved, invalid, unknown_outcome, no_such_tool]
    description: Error codes at which it gives up at once.
cells:
  timer:
    phenotype: retry_timer
    params: {attempts: $attempts, seconds: $seconds, max_seconds: $max_seconds, never: $never}
edges:
  - {from: in, to: timer}
  - {from: timer, to: out, condition: "hop.route == 'try'", modifier: {set_context: {retry: hop.retry}}}
  - {from: timer, to: out, default: true, modifier: {remove_context: [retry]}}
---
name: retry_timer
description: The inside of retry. The signal to repeat travels in context.retry, so many can be under way at once.
kind: script
node_only: true
code: |
  import random

  work = context.get("retry") if hop.get("error_code") else None
  if work is None:
      work = {"text": text, "hop": hop, "attempt": 0}
  elif work["attempt"] >= params["attempts"] or hop["error_code"] in params["never"]:
      emit(text, route="gave_up", error_code=hop["error_code"], attempts=work["attempt"])
      return
  else:
      pause = params["seconds"] * 2 ** min(work["attempt"] - 1, 30)
      await sleep(min(pause * (1 + random.random() / 4), params["max_seconds"]))
  work = {**work, "attempt": work["attempt"] + 1}
  emit(work["text"], **{**work["hop"], "route": "try", "retry": work})
