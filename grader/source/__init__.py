"""Python source as text and trees: notebooks, statements, and what each statement needs.

1. A file is read as cells (`notebooks`, `cells`), and each is parsed past its errors (`parse`).
2. Its statements are indexed by the names that they touch (`names`, `statements`, `program`), and
   `effects` works out what else each may change.
3. `slicer` chooses the statements that some names need. `plan` and `script` fit it to a student's
   file, and `scenarios` to an author's scenarios.

`importer` has the rules by which a folder's files import each other.
"""
