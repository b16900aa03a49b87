from django.urls import path
from django.views.generic import TemplateView
from drf_spectacular.views import SpectacularAPIView

from organisms.api import artifacts, organisms, prompts
from organisms.api.waiting import patient

urlpatterns = [
    path("prompts/<uuid:id>/", patient(prompts.OnePrompt)),
    path("prompts/<uuid:id>/cancel/", prompts.Cancel.as_view()),
    path("prompts/<uuid:id>/pause/", prompts.Pause.as_view()),
    path("prompts/<uuid:id>/resume/", prompts.Resume.as_view()),
    path("organisms/", organisms.Organisms.as_view()),
    path("organisms/<uuid:id>/", organisms.OneOrganism.as_view()),
    path("organisms/<uuid:id>/prompts/", patient(prompts.Prompts)),
    path("organisms/<uuid:id>/events/", organisms.Events.as_view()),
    path("organisms/<uuid:id>/genome/", organisms.Genome.as_view()),
    path("organisms/<uuid:id>/artifacts/", artifacts.Artifacts.as_view()),
    path("organisms/<uuid:id>/artifacts/<str:slug>/", artifacts.OneArtifact.as_view()),
    path("organisms/<uuid:id>/artifacts/<str:slug>/versions/", artifacts.Versions.as_view()),
    path("organisms/<uuid:id>/artifacts/<str:slug>/diff/", artifacts.Diff.as_view()),
    path("schema/", SpectacularAPIView.as_view(), name="api_schema"),
    path("docs/", TemplateView.as_view(template_name="api/docs.html"), name="api_docs"),
]
