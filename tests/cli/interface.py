"""What the command and the Python package offer, in a form that two versions can be compared by."""

import inspect
import re
import subprocess
import typing

# The names, and after a single space what they take; a description follows two spaces or more.
HELP_LINE = re.compile(r"^ {2,10}((?:-\w, *)?[\w-]+)((?: \S+)*)")


def sections_of_help(binary, *command):
    """For each heading in lower case, its entries' names and what they take."""
    text = subprocess.run([binary, *command, "--help"], check=True, capture_output=True, text=True)
    sections, entries = {}, []
    for line in text.stdout.splitlines():
        if re.fullmatch(r"\w[\w ]*:", line):
            entries = sections.setdefault(line[:-1].lower(), [])
        elif entry := HELP_LINE.match(line):
            entries.append((re.split(", *", entry[1]), entry[2].split()))
    return sections


def arity(takes):
    values = [word for word in takes if word not in ("...", "REQUIRED")]
    return "many" if "..." in takes else "one" if values else "none"


def arguments_of(binary, *command):
    """The arity of each flag, and of each positional argument. `!` marks what is required."""
    sections = sections_of_help(binary, *command)
    sections.pop("subcommands", None)
    positional = [(f"#{i}", it[1]) for i, it in enumerate(sections.pop("positionals", []), 1)]
    flags = [(name, takes) for part in sections.values() for names, takes in part for name in names]
    return {name: arity(takes) + "!" * ("REQUIRED" in takes) for name, takes in positional + flags}


def commands_of(binary):
    names = [names[0] for names, _ in sections_of_help(binary)["subcommands"]]
    return {"": arguments_of(binary)} | {name: arguments_of(binary, name) for name in names}


def parameters_of(function):
    """Those that can be given by position, in order, and the others; each with any default."""
    positional, keywords = [], []
    for it in inspect.signature(function).parameters.values():
        default = "" if it.default is it.empty else f"={it.default!r}"
        if it.kind == it.VAR_KEYWORD:
            (keys,) = typing.get_args(it.annotation)
            keywords += [f"{name}=..." for name in keys.__annotations__]
        elif it.kind == it.KEYWORD_ONLY:
            keywords.append(it.name + default)
        elif it.name != "self":
            positional.append("*" * (it.kind == it.VAR_POSITIONAL) + it.name + default)
    return {"positional": positional, "keywords": keywords}


def signatures_of(package):
    """By dotted name. What cannot be called has no parameters."""
    found = {}
    for name in package.__all__:
        member = getattr(package, name)
        found[name] = parameters_of(member) if inspect.isfunction(member) else {}
        if not inspect.isclass(member) or issubclass(member, Exception):
            continue
        for attribute, value in inspect.getmembers(member):
            if attribute == "__init__" or not attribute.startswith("_"):
                is_method = inspect.isfunction(value)
                found[f"{name}.{attribute}"] = parameters_of(value) if is_method else {}
    # The constructors of these take private types.
    for name in ("BoundModel", "Fit", "Spectrum"):
        del found[f"{name}.__init__"]
    return found
