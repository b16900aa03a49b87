from django.urls import path

from lab.pages import evolution, planning, trials

urlpatterns = [
    path("prompts/<uuid:id>/evolution/", evolution.evolution, name="evolution"),
    path("trials/", trials.trials, name="trials"),
    path("trials/new/", planning.new_trial, name="new_trial"),
    path("trials/improve/", planning.improve, name="improve"),
    path("trials/sample/", planning.sample, name="sample_tasks"),
    path("trials/<uuid:id>/", trials.trial, name="trial"),
    path("trials/<uuid:id>/runs/<int:run_id>/", trials.run, name="trial_run"),
    path("trials/<uuid:id>/<slug:verb>/", trials.act, name="trial_action"),
]
