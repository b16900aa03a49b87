"""What an export holds of fossils and quarantined work."""

from typing import Annotated
from uuid import UUID

from pydantic import Field

from cells.fossils.models import LONGEST_TEXT
from cells.portable.rows import Amount, Large, Row, Seconds, Small, short

Score = Annotated[float, Field(ge=0, le=100)] | None


class FossilRow(Row):
    cell: Small
    phenotype: str = short(64)
    gene: str = short(16)
    invented: bool
    generation: Small
    cause: str = short(12)
    at: Seconds
    seconds: Amount
    energy: Amount
    tokens: Large
    cost_usd: Amount
    value: Score
    quality: Score
    intent: Score
    flags: list[str]
    task: str = short(LONGEST_TEXT)
    result: str = short(LONGEST_TEXT)


class HoldRow(Row):
    cell: Small
    prompt: UUID | None
    phenotype: str = short(64)
    at: Seconds
    flags: list[str]
    reason: str
    answer: str
    artifacts: dict[str, Small]
    cells: list[Small]
    genes: list[str]
    released_by: str = short(150)
