"""A result put to people: its wording in five languages, its pictures, and the case report."""
