"""The admin's pages. The lists show every field, so that checks can read what was saved."""

from django.contrib import admin

from library.models import Author, Book, Genre, Member, Publisher

admin.site.register([Author, Genre, Publisher], search_fields=["name"])
admin.site.register(Member, list_display=["name", "expired"], list_filter=["expired"])


@admin.register(Book)
class BookAdmin(admin.ModelAdmin):
    list_display = ("title", "author", "publisher", "due", "genre_names")
    autocomplete_fields = ("author",)
    filter_horizontal = ("genres",)
    ordering = ("title",)

    @admin.display(description="genres")
    def genre_names(self, book):
        return ", ".join(genre.name for genre in book.genres.all())
