"""An organism's root phenotype survives a change of its team."""

import pytest

from genome.actions import delete_phenotype, restore_version, save_phenotype
from organisms.actions import create_organism, update_organism
from organisms.genes import genome_of
from organisms.models import Gene
from tests.genome.conftest import mind


def get_root_prompt(organism):
    return genome_of(organism)[organism.root].blueprint.system_prompt


@pytest.mark.parametrize("team_has_name", [False, True])
@pytest.mark.parametrize("name", ["almanac", "analyst"], ids=["new name", "built-in name"])
def test_a_teammates_prompt_runs_the_owners_root(served, model, name, team_has_name):
    owner, teammate = served.user(admin=True), served.user(admin=True)
    teammate.use(model)
    team = owner.create("teams/", name="Harbour")
    owner.create(f"teams/{team['id']}/members/", username=teammate.username, role="member")
    owner.create("phenotypes/", **mind(name, system_prompt="OWNER-PROMPT"))
    if team_has_name:
        owner.create("phenotypes/", team=team["id"], **mind(name, system_prompt="TEAM-PROMPT"))
    organism = owner.create("organisms/", name="Tides", root=name)
    model.script = lambda request: request.system.split()[0]

    assert owner.patch(f"organisms/{organism['id']}/", team=team["id"]).status_code == 200

    assert [teammate.ask(organism, "Which prompt?")["answer"] for _ in range(2)] == ["OWNER-PROMPT"] * 2


@pytest.mark.parametrize("name", ["almanac", "analyst"])
def test_root_and_team_can_be_set_in_one_call(people, name):
    user = people.member.user
    save_phenotype(user, mind(name, system_prompt="Owner."))
    created = create_organism(user, "Created", name, team=people.team)
    updated = update_organism(user, create_organism(user, "Updated"), root=name, team=people.team)
    assert [get_root_prompt(created), get_root_prompt(updated)] == ["Owner."] * 2


def test_a_root_that_is_set_with_the_team_prefers_the_teams_phenotype(people):
    user = people.admin.user
    save_phenotype(user, mind(system_prompt="Owner."))
    save_phenotype(user, mind(system_prompt="Team."), people.team)
    assert get_root_prompt(create_organism(user, "Created", "helper", team=people.team)) == "Team."


def test_a_tissue_keeps_its_nodes_and_exposes_no_other_phenotype(people):
    user = people.member.user
    for name in ("critic", "private"):
        save_phenotype(user, mind(name, system_prompt="Owner."))
    for name, node in (("inner", "critic"), ("outer", "inner")):
        wiring = {"cells": {"a": {"phenotype": node}}, "edges": [{"from": "in", "to": "a"}, {"from": "a", "to": "out"}]}
        save_phenotype(user, {"name": name, "description": "A tissue.", "kind": "tissue", **wiring})

    organism = update_organism(user, create_organism(user, "Tissue", "outer"), team=people.team)

    assert {name for name, found in genome_of(organism).items() if found.origin == "owner"} == {
        "outer",
        "inner",
        "critic",
    }


def test_a_later_edit_in_the_teams_library_replaces_the_root(people):
    user = people.admin.user
    save_phenotype(user, mind(system_prompt="Owner."))
    row = save_phenotype(user, mind(system_prompt="Team 1."), people.team)
    organism = update_organism(user, create_organism(user, "Shared", "helper"), team=people.team)
    assert get_root_prompt(organism) == "Owner."

    edited = save_phenotype(user, mind(system_prompt="Team 2."), people.team, replace=True).blueprint
    assert get_root_prompt(organism) == "Team 2."

    Gene.objects.create(organism=organism, digest=edited.digest, name="helper", origin="team", blueprint=edited.dump())
    restore_version(user, row.pk, 1)
    assert get_root_prompt(organism) == "Team 1."


def test_sharing_again_uses_the_owners_current_library(people):
    user = people.member.user
    save_phenotype(user, mind("critic", system_prompt="Version 1."))
    organism = create_organism(user, "Shared", "critic")

    def share_again():
        update_organism(user, organism, team=None)
        return update_organism(user, organism, team=people.team)

    assert get_root_prompt(share_again()) == "Version 1."
    row = save_phenotype(user, mind("critic", system_prompt="Version 2."), replace=True)
    assert get_root_prompt(share_again()) == "Version 2."
    delete_phenotype(user, row.pk)
    assert get_root_prompt(organism) == "Version 2."


def test_unsharing_keeps_a_root_that_only_the_team_has(people):
    user = people.admin.user
    save_phenotype(user, mind(system_prompt="Team."), people.team)
    organism = create_organism(user, "Shared", "helper", team=people.team)
    assert get_root_prompt(update_organism(user, organism, team=None)) == "Team."
