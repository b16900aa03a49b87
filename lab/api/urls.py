from django.urls import path

from lab.api import evolution, trials

urlpatterns = [
    path("prompts/<uuid:id>/evolution/", evolution.Evolution.as_view(), name="api_evolution"),
    path("prompts/<uuid:id>/evolution/report/", evolution.Document.as_view(), name="api_evolution_report"),
    path("organisms/<uuid:id>/evolutions/", evolution.Evolutions.as_view()),
    path("trials/", trials.Trials.as_view()),
    path("trials/<uuid:id>/", trials.OneTrial.as_view()),
    path("trials/<uuid:id>/runs/", trials.Runs.as_view()),
    path("trials/<uuid:id>/csv/", trials.Spreadsheet.as_view(), name="api_trial_csv"),
    path("trials/<uuid:id>/cancel/", trials.Cancel.as_view()),
    path("trials/<uuid:id>/resume/", trials.Resume.as_view()),
    path("trials/<uuid:id>/accept/", trials.Accept.as_view()),
    path("trials/<uuid:id>/discard/", trials.Discard.as_view()),
    path("improvements/", trials.Improvements.as_view()),
]
