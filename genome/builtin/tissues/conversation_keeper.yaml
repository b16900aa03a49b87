name: conversation_keeper
description: >-
  Remembers a conversation. In: a user's message or, with context.keep 'answer' or 'summary', one of those.
  Out: hop.route 'ask' (the conversation so far), 'answer' (the answer, now kept) or 'overflow' (old turns to summarise).
kind: script
node_only: true
params:
  characters: {default: 12000, minimum: 100, description: "Past this length, the older half overflows."}
code: |
  turns, keep = state.setdefault("turns", []), context.get("keep")

  def so_far(turns):
      summary = [f"Summary of the earlier conversation: {state['summary']}"] if state.get("summary") else []
      return "\n\n".join(summary + turns)

  if keep == "summary":
      state["summary"], state["turns"] = text, turns[state.pop("overflowed", 0) :]
  elif keep == "answer":
      turns += [f"User: {state.pop('message', '')}", f"Assistant: {text}"]
      lengths, limit = [len(turn) for turn in turns], params["characters"]
      if sum(lengths) > limit:
          old = 2
          while sum(lengths[old:]) > limit / 2:
              old += 2
          state["overflowed"] = old
          emit(so_far(turns[:old]), route="overflow")
          if sum(lengths) > 4 * limit:  # no summaries come back
              state["turns"] = turns[state.pop("overflowed") :]
      emit(text, route="answer")
  else:
      state["message"] = text
      emit(so_far(turns + [f"User: {text}"]), route="ask")
