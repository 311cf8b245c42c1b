"""From the files that one student handed in to a submission.

`answer` is the way in. `programs` has each file's language outline it. `versions` says which files
may supply a graded name, `choosing` picks among those, and `gathering` adds what they use.
"""
