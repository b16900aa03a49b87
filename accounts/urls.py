from allauth.account import views as allauth
from django.conf import settings
from django.urls import path
from django.views.generic import RedirectView

from accounts.pages import entrance, invitations, teams, tokens
from accounts.sign_in import unless_provider_is_down

# Of allauth's pages, only those that this site uses.
urlpatterns = [
    path("accounts/login/", allauth.login, name="account_login"),
    path("accounts/logout/", allauth.logout, name="account_logout"),
    path("accounts/inactive/", allauth.account_inactive, name="account_inactive"),
    path("accounts/password/", allauth.password_change, name="account_change_password"),
    path("accounts/password/none/", entrance.no_password, name="account_set_password"),
    path("accounts/password/reset/", entrance.forgotten, name="account_reset_password"),
    path("accounts/signup/", entrance.closed, name="account_signup"),
    path("welcome/<str:token>/", entrance.welcome, name="welcome"),
    path("tokens/", tokens.tokens, name="tokens"),
    path("tokens/<int:id>/revoke/", tokens.revoke, name="revoke_token"),
    path("invitations/", invitations.invitations, name="invitations"),
    path("invitations/<int:id>/revoke/", invitations.revoke, name="revoke_link"),
    path("teams/", teams.teams, name="teams"),
    path("teams/<int:id>/", teams.team, name="team"),
    path("teams/<int:id>/member/", teams.member, name="team_member"),
    path("teams/<int:id>/delete/", teams.delete, name="delete_team"),
]

if settings.ZYGOTE_OIDC:
    from allauth.socialaccount.providers.openid_connect import views as oidc

    to_sign_in = RedirectView.as_view(pattern_name="account_login")
    urlpatterns += [
        path("accounts/<slug:provider_id>/login/", unless_provider_is_down(oidc.login), name="openid_connect_login"),
        path(
            "accounts/<slug:provider_id>/callback/",
            unless_provider_is_down(oidc.callback),
            name="openid_connect_callback",
        ),
        path("accounts/cancelled/", to_sign_in, name="socialaccount_login_cancelled"),
    ]
