from django.urls import include, path

from monitor.pages import approvals, composer, genes, home, manage, offline, organism, spending

urlpatterns = [
    path("", home.home, name="home"),
    path("organisms/", home.organisms, name="organisms"),
    path("organisms/switcher/", home.switcher, name="switcher"),
    path("organisms/params/", home.root_params, name="root_params"),
    path("organisms/new/", home.new, name="new_organism"),
    path("organisms/import/", home.import_, name="import_organism"),
    path("organisms/<uuid:id>/", organism.monitor, name="organism"),
    path("organisms/<uuid:id>/send/", composer.send, name="send_prompt"),
    path("organisms/<uuid:id>/settings/", manage.settings, name="organism_settings"),
    path("organisms/<uuid:id>/approvals/", approvals.approvals, name="standing_approvals"),
    path("organisms/<uuid:id>/rename/", manage.rename, name="rename_organism"),
    path("organisms/<uuid:id>/share/", manage.share, name="share_organism"),
    path("organisms/<uuid:id>/decompose/", manage.decompose, name="decompose_organism"),
    path("organisms/<uuid:id>/genome/", genes.genome, name="organism_genome"),
    path("organisms/<uuid:id>/genome/<str:name>/keep/", genes.keep, name="keep_phenotype"),
    path("organisms/<uuid:id>/replay/", offline.replay, name="replay_file"),
    path("spending/", spending.spending, name="spending"),
    path("", include("monitor.setup.urls")),
]
