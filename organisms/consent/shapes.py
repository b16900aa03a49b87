from typing import Any, Literal

from pydantic import BaseModel, Field

QUESTION, APPROVAL = KINDS = "question", "approval"
ANSWERED, ONCE, ALWAYS, REFUSED, WITHDRAWN = "answered", "once", "always", "refused", "withdrawn"
MAX_OPEN = 1000
MAX_STANDING = 1000


class OpenRequest(BaseModel):
    id: str
    kind: Literal["question", "approval"]
    cell: int
    text: str = Field(description="The question, or why the call needs approval.")
    tool: str | None
    arguments: dict[str, Any] | None = Field(description="Exactly what the tool would be given.")
