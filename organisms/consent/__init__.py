"""Questions and approvals: what cells ask of the person who pays for a prompt."""
