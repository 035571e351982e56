"""The text of a tenants file."""


def tenant(name, *keys, more=""):
    return f"[tenants.{name}]\nkeys = {list(keys)}\n{more}\n"
