import pytest

from organisms.documents.readers import read


@pytest.mark.parametrize("text", ["The fee is 20 € a month.", "Größe: 2 €", "© 2026 Acme", "Straße 5", "città, perché"])
def test_a_tiny_file_from_windows(text):
    assert read(text.encode("cp1252"), "note.txt").strip() == text
