from django.urls import path
from rest_framework.routers import SimpleRouter

from accounts.api import views

router = SimpleRouter()
router.register("providers", views.Providers, "api-provider")
router.register("models", views.Models, "api-model")
router.register("teams", views.Teams, "api-team")
router.register(r"teams/(?P<id>[0-9]{1,18})/members", views.Members, "api-member")
router.register("invitations", views.Invitations, "api-invitation")
router.register("tokens", views.Tokens, "api-token")

urlpatterns = [path("me/", views.Me.as_view(), name="api-me"), *router.urls]
