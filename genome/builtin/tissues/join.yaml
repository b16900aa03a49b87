name: join
description: >-
  Waits for several signals and sends them on as one, in order of arrival. Out: their texts joined, with hop.parts
  (each text and hop) and, if any of them failed, the first hop.error_code.
kind: script
node_only: true
params:
  count: {default: 2, minimum: 1, description: How many signals make one.}
  key: {default: "", description: A field of the context; only signals that agree in it are joined.}
  separator: {default: "\n\n", description: What goes between the texts.}
  job: {default: $job, description: What is left over from one job is dropped at the next. Give a fixed text to keep it.}
code: |
  if state.get("job") != params["job"]:
      state["job"] = params["job"]
      state["groups"] = {}
  key = str(context[params["key"]]) if params.get("key") else ""
  parts = state["groups"].pop(key, []) + [{"text": text, "hop": hop}]
  if len(parts) < params["count"]:
      state["groups"][key] = parts
  else:
      codes = [part["hop"]["error_code"] for part in parts if part["hop"].get("error_code")]
      failure = {"error_code": codes[0]} if codes else {}
      emit(params["separator"].join([part["text"] for part in parts]), parts=parts, **failure)
