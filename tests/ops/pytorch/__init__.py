"""The cases of table/*_cases.cpp, spelled in PyTorch: a module for each family, with its CASES by name."""


def named(module, names):
    return {name: getattr(module, name) for name in names.split()}


def variants(function, *names):
    """Cases that differ only in their inputs."""
    return dict.fromkeys(names, function)
