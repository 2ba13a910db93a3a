"""One module a command, named as the command, with one function `command`.

Each imports its work inside that function, so that start-up pays only for what is run.
"""
