import pytest

from genome import actions, registry
from genome.library import libraries, revision
from genome.models import ToolProfile
from genome.profiles import held_tools, is_switched_off, tool_profiles
from genome.registry import Scope, Tool
from genome.schema import parse_blueprint
from genome.signals import genome_changed
from genome.yaml_files import write_yaml
from tests.genome.conftest import mind


def test_the_nearest_wins_and_a_team_stands_in_for_the_owner(people, folder, django_assert_num_queries):
    owner = people.admin.user
    holders = [(owner.pk, None), (owner.pk, people.team.pk), (people.outsider.user.pk, None)]

    def origins():
        found = libraries(holders)
        with django_assert_num_queries(1):  # nothing has changed, so no phenotype is read again
            assert libraries(holders) == found
        return [library["critic"].origin for library in found.values()]

    assert origins() == ["builtin"] * 3
    (folder / "critic.yaml").write_text(write_yaml(mind("critic")))
    assert origins() == ["operator"] * 3
    actions.save_phenotype(people.root.user, mind("critic"), site=True)
    assert origins() == ["site"] * 3
    actions.save_phenotype(owner, mind("critic"))
    assert origins() == ["owner", "site", "site"]
    actions.save_phenotype(owner, mind("critic"), people.team)
    assert origins() == ["owner", "team", "site"]


def test_every_change_moves_the_revision_and_is_announced_after_commit(people, django_capture_on_commit_callbacks):
    user, heard, revisions = people.member.user, [], [revision()]

    def listen(**_):
        heard.append(True)

    genome_changed.connect(listen)
    with django_capture_on_commit_callbacks(execute=True):
        row = actions.save_phenotype(user, mind())
        revisions.append(revision())
        actions.update_phenotype(user, row.pk, mind(model="m"))
        revisions.append(revision())
        actions.delete_phenotype(user, row.pk)
        revisions.append(revision())
        ToolProfile.objects.create(name="p", tools=["die"])
        revisions.append(revision())
        assert not heard
    assert len(set(revisions)) == 5 and len(heard) == 4


def test_profiles_come_from_three_places(db, settings):
    settings.ZYGOTE_CONFIG = {"tool_profiles": {"git": ["git__log"], "mail": ["mail__read"]}}
    ToolProfile.objects.create(name="mail", tools=["mail__send"])
    profiles = tool_profiles()
    assert [profiles[name] for name in ("code", "git", "mail")] == [("run_python",), ("git__log",), ("mail__send",)]


@pytest.mark.parametrize(
    ("fields", "on", "invented", "held"),
    [
        ({"tools": ["lead", "free"]}, [], False, {"lead", "free"}),
        ({"tools": ["lead", "free"]}, [], True, {"free"}),
        ({"tools": ["fetch"]}, ["web"], False, {"fetch"}),
        ({"tools": ["fetch"]}, [], False, set()),
        ({"tool_profiles": ["web"]}, ["web"], True, {"fetch"}),
        ({"tool_profiles": ["web"]}, ["odd"], False, set()),
        ({"tool_profiles": ["odd"]}, ["odd"], False, {"fetch"}),
    ],
)
def test_which_tools_a_cell_holds(monkeypatch, settings, fields, on, invented, held):
    for name, scope in {"lead": Scope.BOOTSTRAP, "free": Scope.ASSIGNABLE, "fetch": Scope.ASSIGNABLE}.items():
        monkeypatch.setitem(registry.TOOLS, name, Tool(scope, ""))
    profiles = {"web": ("fetch", "unregistered", "reply"), "odd": ("fetch", "spawn")}
    settings.ZYGOTE_CONFIG = {"tool_profiles": profiles}
    universal = {name for name, tool in registry.TOOLS.items() if tool.scope is Scope.UNIVERSAL}
    assert "reply" in universal
    assert set(held_tools(parse_blueprint(mind(**fields)), profiles, on, invented=invented)) == universal | held


@pytest.mark.parametrize("profile_name", ["bundle", "knowledge", "web_research"])
def test_saving_a_profile_takes_no_tool_from_a_phenotype_that_names_it(db, settings, profile_name):
    settings.ZYGOTE_CONFIG = {"tool_profiles": {"reading": ["browser_fetch"]}}
    blueprint = parse_blueprint(mind(tools=["hibernate", "browser_fetch", "wiki__read"]))
    expected = held_tools(blueprint, tool_profiles(), ["web_research"], invented=False)
    assert {"hibernate", "browser_fetch", "wiki__read"} <= set(expected)

    ToolProfile.objects.create(name=profile_name, tools=["hibernate", "wiki__*"])

    assert held_tools(blueprint, tool_profiles(), ["web_research"], invented=False) == expected
    assert not is_switched_off(tool_profiles(), ["web_research"], "wiki__read")


def test_a_saved_profile_grants_its_tools_only_while_it_is_on(db):
    ToolProfile.objects.create(name="bundle", tools=["run_python", "wiki__read"])
    blueprint = parse_blueprint(mind(tool_profiles=["bundle"]))
    for enabled, expected in (([], set()), (["bundle"], {"run_python", "wiki__read"})):
        held = held_tools(blueprint, tool_profiles(), enabled, invented=False)
        assert {"run_python", "wiki__read"}.intersection(held) == expected
