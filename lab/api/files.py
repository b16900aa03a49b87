from django.http import HttpResponse


def attachment(content: str | bytes, media_type: str, name: str) -> HttpResponse:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return HttpResponse(content, f"{media_type}; charset=utf-8", headers=headers)
