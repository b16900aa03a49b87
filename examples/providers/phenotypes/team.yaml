name: editor
description: Several texts in, one digest out. Has a reader shorten each.
model: hosted
tools: [spawn]
system_prompt: In one turn, spawn a reader for each text, with the whole text as its task. Then join what they found.
---
name: reader
kind: reflex
description: A text in, its main point out, in one sentence.
model: local
system_prompt: Give the main point of the text in one sentence. Add nothing to it.
