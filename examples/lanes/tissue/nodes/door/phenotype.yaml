name: door
description: Finds the web address in a text, and counts its visitors.
kind: script
