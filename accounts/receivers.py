"""Tied to the rows rather than to the actions, so that the Django admin and cascades are noticed too."""

from typing import Any

from django.apps import AppConfig
from django.contrib.auth.signals import user_logged_out
from django.core.management import call_command
from django.db.models.signals import post_delete, post_migrate, post_save, pre_delete, pre_save
from django.dispatch import receiver

from accounts.models import Membership, Provider, SavedModel, User
from accounts.signals import access_changed, announce, models_outdated


@receiver([post_save, post_delete], sender=Membership)
def membership_changed(instance: Membership, created: bool = False, **_: Any) -> None:
    if not created:
        announce(access_changed, instance.user_id)


@receiver([post_save, post_delete], sender=User)
def user_changed(instance: User, created: bool = False, update_fields: Any = None, **_: Any) -> None:
    if not created and update_fields != {"last_login"}:
        announce(access_changed, instance.pk)
        has_open_provider = Provider.objects.filter(owner_id=instance.pk, open_to_all=True).exists()
        announce(models_outdated, None if has_open_provider else instance.pk)


@receiver([pre_save, pre_delete], sender=Provider)
@receiver([pre_save, pre_delete], sender=SavedModel)
def announce_outdated_models(instance: Provider | SavedModel, **_: Any) -> None:
    stored = {"pk" if isinstance(instance, Provider) else "saved_models__pk": instance.pk}
    was_open = instance.pk and Provider.objects.filter(**stored, open_to_all=True).exists()
    announce(models_outdated, None if was_open else instance.owner_id)


@receiver(pre_save, sender=User)
def end_links_with_the_password(instance: User, **_: Any) -> None:
    if instance.pk and getattr(instance, "_password", None):  # set_password() leaves this until the save
        instance.password_links.all().delete()


@receiver(user_logged_out)
def signed_out(user: User | None, **_: Any) -> None:
    if user:
        announce(access_changed, user.pk)


@receiver(post_migrate)
def create_rate_limit_table(sender: AppConfig, using: str, **_: Any) -> None:
    if sender.name == "accounts":
        call_command("createcachetable", database=using, verbosity=0)
