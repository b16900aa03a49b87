from django.core.files.uploadedfile import SimpleUploadedFile

from organisms.documents import reading
from organisms.documents.models import Document
from tests.api.people import body_of
from tests.support.processes import wait_for
from tests.support.served import expect


def post(person, organism, name, data):
    """In this process, where no job starts by itself."""
    return person.http.post(f"/api/v1/organisms/{organism.pk}/documents/", {"file": SimpleUploadedFile(name, data)})


def add(person, organism, name, data):
    """Uploads and reads a file in this process."""
    slug = body_of(post(person, organism, name, data if isinstance(data, bytes) else data.encode()), 201)["slug"]
    reading.read(Document.objects.get(organism=organism, slug=slug).pk)
    return person.read(f"organisms/{organism.pk}/documents/{slug}/")


def send(user, organism, name, data):
    """To a served product."""
    return expect(user.http.post(f"organisms/{organism['id']}/documents/", files={"file": (name, data)}), 201)


def settled(user, organism, document):
    def look():
        now = user.read(f"organisms/{organism['id']}/documents/{document['slug']}/")
        return now["status"] != "reading" and now

    return wait_for(look, f"{document['name']} to be read", 90)
