"""Fills an empty database when it is imported."""

from datetime import date

from django.contrib.auth.models import User

from library.models import Author, Book, Genre, Member, Publisher

User.objects.create_superuser("librarian", password="open-shelves")

for first in ("Anna", "Bruno", "Carla", "Dmitri", "Elif", "Marta", "Noor", "Tomas"):
    for last in ("Berg", "Costa", "Lindqvist", "Okafor", "Quist"):
        Author.objects.create(name=f"{first} {last}")
for name in ("Biography", "Crime", "History", "Nature", "Poetry", "Science", "Travel"):
    Genre.objects.create(name=name)
for name in ("Harbour Books", "Pine Street Press"):
    Publisher.objects.create(name=name)
for name in ("Ada Moss", "Cleo Park", "Eva Stone"):
    Member.objects.create(name=name)
for name in ("Ben Ward", "Dev Shah"):
    Member.objects.create(name=name, expired=True)

for title in ("Cold Orchard", "Night Ferry", "Salt Roads"):
    book = Book.objects.create(
        title=title, author=Author.objects.get(name="Anna Berg"), due=date(2031, 3, 10)
    )
    book.genres.add(Genre.objects.get(name="Crime"))
