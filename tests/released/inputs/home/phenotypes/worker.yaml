name: worker
description: A task in, its result out.
system_prompt: Do the task.
