"""From the files that one student handed in to a submission.

`answer` is the way in. `programs` has each file's language outline it, and the choice is then made
`by_import` or `by_file_name`, which are the two ways in which files can reach each other.
"""
