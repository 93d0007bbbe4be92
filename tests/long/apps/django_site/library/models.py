from django.db import models


class Named(models.Model):
    name = models.CharField(max_length=100)

    class Meta:
        abstract = True
        ordering = ("name",)

    def __str__(self):
        return self.name


class Author(Named):
    pass


class Publisher(Named):
    pass


class Genre(Named):
    pass


class Book(models.Model):
    title = models.CharField(max_length=100)
    author = models.ForeignKey(Author, models.PROTECT)
    publisher = models.ForeignKey(Publisher, models.PROTECT, null=True, blank=True)
    due = models.DateField(null=True, blank=True)
    genres = models.ManyToManyField(Genre, blank=True)

    def __str__(self):
        return self.title


class Member(Named):
    expired = models.BooleanField(default=False)
