from django.urls import path

from organisms.consent.api import views

urlpatterns = [
    path("prompts/<uuid:id>/requests/", views.Requests.as_view()),
    path("prompts/<uuid:id>/requests/<str:request_id>/", views.OneRequest.as_view()),
    path("organisms/<uuid:id>/approvals/", views.Approvals.as_view()),
    path("organisms/<uuid:id>/approvals/<path:tool>/", views.OneApproval.as_view()),
]
