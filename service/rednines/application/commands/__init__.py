"""The changes that can be asked for, by subject.

Most take a `Transaction`: they check the caller, let `table/` decide, and save the change.
`Transaction.run` commits it, and runs the command again if another commit came first.
"""
