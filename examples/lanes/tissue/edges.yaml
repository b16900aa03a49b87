- from: in
  to: door
- from: door
  to: out
