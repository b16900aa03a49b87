name: memory
description: >-
  Keeps notes across prompts, and finds them by keyword. In: a text, with 'remember', 'recall' (the default) or 'forget'
  in context.memory or hop.tool. Out: hop.route 'remembered', 'recalled' (with hop.notes), 'forgotten' or 'nothing'.
kind: script
node_only: true
params:
  results: {default: 5, minimum: 1, description: The most notes that one recall gives.}
  characters: {default: 200000, minimum: 100, maximum: 1500000, description: "Past this size, the oldest notes go."}
code: |
  import math
  import re

  def words(text):
      # Scripts that are written without spaces are split into single characters.
      found = re.findall("[\u3040-\u30ff\u3400-\u9fff]|[^\\W\u3040-\u30ff\u3400-\u9fff]+", text.lower())
      return {word[:-1] if len(word) > 3 and word.endswith("s") else word for word in found}

  notes, note, wanted = state.setdefault("notes", []), text.strip(), words(text)
  action = context.get("memory") or hop.get("tool")
  if action == "remember":
      if len(note) > params["characters"]:
          raise ValueError(f"This memory holds at most {params['characters']} characters.")
      notes = [other for other in notes if other != note] + [note]
      size, dropped = sum([len(each) for each in notes]), 0
      while size > params["characters"]:
          size, dropped = size - len(notes[dropped]), dropped + 1
      state["notes"] = notes[dropped:]
      emit("Remembered.", route="remembered", dropped=dropped)
  elif action == "forget":
      state["notes"] = [each for each in notes if not (wanted and wanted <= words(each))]
      gone = len(notes) - len(state["notes"])
      emit(f"Forgot {gone} of {len(notes)} notes.", route="forgotten" if gone else "nothing")
  else:
      shared = [wanted & words(each) for each in notes]
      rarity = {word: math.log(1 + len(notes) / (1 + sum([word in each for each in shared]))) for word in wanted}
      ranked = sorted([(sum([rarity[word] for word in each]), at) for at, each in enumerate(shared) if each])
      found = [notes[at] for _, at in reversed(ranked[-params["results"] :])]
      emit("\n".join(found) or "Nothing is remembered about that.", route="recalled" if found else "nothing", notes=found)
