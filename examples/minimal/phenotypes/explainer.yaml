name: explainer
description: A question in, a short and plain answer out.
system_prompt: Answer in at most five sentences, for a curious reader who is new to the subject.
