"""What brat accepts, written without the product's code.

The rules are those of server/src/annotation.py and projectconfig.py in github.com/nlplab/brat. Where brat would show
an error or a warning, an assertion fails.
"""

import re
from pathlib import PurePosixPath

TYPE = re.compile(r"[a-zA-Z0-9_-]+")
RESERVED = {"<ANY>", "<ENTITY>", "<RELATION>", "<EVENT>", "<NONE>", "<REL-TYPE>", "<OVERLAP>", "<OVL-TYPE>"}
ID = re.compile(r"([A-Za-z]+|#[A-Za-z]*)[0-9]+|\*")


def check_collection(files):
    """`files` has the text of each by its path. Returns the name that brat shows for each type that has one."""
    declared = _configuration(files["annotation.conf"], ["entities", "relations", "events", "attributes"])
    visual = _configuration(files["visual.conf"], ["labels", "drawing"])
    assert not declared["entities"].keys() & declared["events"].keys()
    for name, text in files.items():
        if name.endswith(".txt"):
            _check_document(text, files[str(PurePosixPath(name).with_suffix(".ann"))], declared)
    return {word: terms[0] for word, (terms, _) in visual["labels"].items()}


def _configuration(text, expected):
    """By section and type: its further terms, and for each argument its types and whether it may repeat."""
    sections = {}
    for line in text.split("\n"):
        if heading := re.fullmatch(r"\s*\[(.*)\]\s*", line):
            section = heading[1]
            sections[section] = {}
        elif line.strip():
            assert not re.match(r"\s|#|-+\s*$", line), f"a child, a comment or a separator: {line!r}"
            assert set(re.findall(r"<.*?>", line)) <= RESERVED, f"an undefined macro: {line!r}"
            head, rest = [*(line.split("\t", 1) if section == "labels" else line.split(None, 1)), ""][:2]
            word, *terms = (term.strip() for term in head.split("|") if term.strip())
            assert word == "<OVERLAP>" or TYPE.fullmatch(word), f"not fit for storage: {word!r}"
            assert word not in sections[section] and not any(term.startswith("!") for term in terms), line
            sections[section][word] = terms, _arguments(rest)
    assert list(sections) == expected
    return sections


def _arguments(text):
    found = {}
    for argument in filter(None, map(str.strip, text.split(","))):
        key, repeat, types = re.fullmatch(r"(\S+?)([?*+]?):(\S+)", argument).groups()
        may_repeat = repeat in ("*", "+")
        assert key not in found and all(types.split("|")), argument
        assert not (may_repeat and key[-1].isdigit()), f"one that ends in a digit can't be repeated: {argument}"
        found[key] = types.split("|"), may_repeat
    return found


def _check_document(text, annotations, declared):
    types, triggers, mentioned = {}, set(), []
    # brat reads the file through `codecs`, whose lines end wherever those of `str.splitlines` do.
    for line in annotations.splitlines():
        id, data, tail = [*line.split("\t", 2), None][:3]
        assert ID.fullmatch(id) and data and (id == "*" or id not in types), line
        kind, *words = data.split(" ")
        types[id] = kind
        if id[0] == "T":
            assert kind in declared["entities"] | declared["events"], line
            _check_quote(text, " ".join(words), tail)
        elif id[0] == "E":
            kind, trigger = kind.split(":")
            assert types[trigger] == kind, line
            triggers.add(trigger)
            roles = [word.split(":") for word in words]
            _check_roles([role for role, _ in roles], declared["events"][kind][1])
            mentioned += [target for _, target in roles]
        elif id[0] in "R*":
            assert kind in declared["relations"], line
            ends = dict(word.split(":") for word in words) if id != "*" else dict(enumerate(words))
            assert len(ends) >= 2 and (id == "*" or list(ends) == ["Arg1", "Arg2"]), line
            mentioned += ends.values()
        else:
            mentioned.append(words[0])
            if id[0] == "A":
                choices = declared["attributes"][kind][1].get("Value")
                assert words[1:] == [] if choices is None else len(words) == 2 and words[1] in choices[0], line
            elif id[0] == "N":
                assert re.fullmatch(r"\S+ \S+ \S+?:\S+", data), line
            else:
                assert id[0] == "#" and len(words) == 1, line
    assert set(mentioned) <= types.keys() - triggers


def _check_quote(text, offsets, quote):
    pieces = [tuple(map(int, piece.split(" "))) for piece in offsets.split(";")]
    for at, (start, end) in enumerate(pieces):
        assert 0 <= start <= end <= len(text)
        assert not any(end >= other_start and start < other_end for other_start, other_end in pieces[:at])
    words = " ".join(text[start:end] for start, end in pieces)
    assert quote == words and (words.strip() or not words), f"{quote!r} is missing, or is not {words!r}"


def _check_roles(roles, declared):
    assert len(set(roles)) == len(roles), roles
    for role in roles:
        assert role in declared or declared[role.rstrip("0123456789")][1], role
