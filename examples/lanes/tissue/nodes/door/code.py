import re

state["visitors"] = state.get("visitors", 0) + 1
if address := re.search(r"https?://\S+", text):
    emit(address.group(0), route="address")
else:
    emit(f"Hello, visitor {state['visitors']}. You said: {text}", route="chat")
