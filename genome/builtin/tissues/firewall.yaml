name: firewall
description: >-
  Checks each text against rules, with no model. Out: hop.route 'pass', with secrets masked, or 'blocked', with
  hop.rule, the error_code 'blocked' and the reason in place of the text.
kind: script
node_only: true
params:
  deny: {default: [], description: Regular expressions; a text that has a match is blocked. Case is ignored.}
  allow: {default: [], description: "If any are given, a text must match one of them."}
  mask:
    default:
      - '\b(sk|pk|ghp|gho|github_pat|xox[abp])[-_][A-Za-z0-9_-]{20,}'
      - '\bAKIA[0-9A-Z]{16}\b'
      - '-----BEGIN [A-Z ]*PRIVATE KEY-----[A-Za-z0-9+/=\s]*(-----END [A-Z ]*PRIVATE KEY-----)?'
    description: Matches are replaced by [masked]. By default, common API keys and private keys.
  max_length: {default: 100000, minimum: 1, description: The most characters that pass.}
code: |
  import re

  def matches(pattern):
      return re.search(pattern, seen, re.IGNORECASE)

  # Characters that draw nothing, and unusual spaces, would hide a word from the rules.
  seen = re.sub("[\u00ad\u200b-\u200f\u2060\ufeff]", "", text).replace("\u00a0", " ")
  if len(text) > params["max_length"]:
      rule, reason = "max_length", f"it is longer than {params['max_length']} characters"
  else:
      rule, reason = next(iter([each for each in params["deny"] if matches(each)]), None), "a rule forbids it"
      if rule is None and params["allow"] and not any([matches(each) for each in params["allow"]]):
          rule, reason = "allow", "no rule allows it"
  if rule is not None:
      emit(f"The firewall blocked this text: {reason}.", route="blocked", rule=rule, error_code="blocked")
      return
  for pattern in params["mask"]:
      text = re.sub(pattern, "[masked]", text)
  emit(text, **{**hop, "route": "pass"})
