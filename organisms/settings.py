"""An organism's settings: its economy and the limits of each prompt."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

MAX_ENERGY = 1e12
MAX_COUNT = 2**53

Energy = Annotated[float, Field(ge=0, le=MAX_ENERGY)]
Count = Annotated[int, Field(ge=1, le=MAX_COUNT)]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    max_cost_usd: float = Field(2.0, ge=0, description="Most money that one prompt may spend.")
    max_tokens: Count = Field(2_000_000, description="Most input plus output tokens for one prompt.")
    max_turns: Count = Field(400, description="Most model calls for one prompt.")
    max_steps: Count = Field(10_000, description="Most signals delivered plus tool calls for one prompt.")
    max_seconds: float = Field(3600, gt=0, le=MAX_COUNT, description="Longest time for one prompt, without pauses.")
    max_cells: int = Field(100, ge=0, le=10_000, description="Most cells spawned during one prompt.")
    max_depth: int = Field(5, ge=0, le=32, description="Deepest generation; the root is 0.")

    energy_budget: Energy = Field(300, description="Energy that each prompt grants the root.")
    cost_per_llm_turn: Energy = Field(2, description="Energy for one model turn.")
    cost_per_tool_call: Energy = Field(5, description="Energy for one tool call.")
    cell_min_boot_energy_default: Energy = Field(35, description="Least energy that a spawn costs.")
    max_phenotype_biomass_multiplier: Energy = Field(4, description="Highest multiplier of an invented phenotype.")
    stem_max_energy: Energy = Field(1500, description="Most energy in one cell, unless the budget is larger.")
    compact_at: float = Field(0.75, ge=0.1, le=0.95, description="Share of the context at which a cell compacts.")
    compaction_penalty: Energy = Field(
        10, description="Energy for a cell's first compaction in a prompt; then doubled."
    )

    appraisal: Literal["judge", "self"] = Field("judge", description="Who sets the value of a child's answer.")
    judge_model: str = Field("", max_length=200, description="A saved model for the judge, in place of the prompt's.")
    fossils: Literal["blueprints", "all", "none"] = Field(
        "blueprints",
        description="What it learns from other organisms: blueprints and scores, also tasks and results, or nothing.",
    )
    tool_profiles: tuple[str, ...] = Field(
        ("web_research", "artifacts", "knowledge", "code"), description="The tool profiles that are switched on."
    )
    artifact_ttl_seconds: Count | None = Field(None, description="How long an unused artifact is kept.")
