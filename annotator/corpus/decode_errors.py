"""msgspec's complaints about a value's shape, in plain words."""

import re

_KINDS = {
    "array": "a list",
    "object": "an object",
    "str": "text",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
}
_BOUNDS = {"<=": "at most", ">=": "at least"}


def explain_decode_error(error: Exception) -> str:
    """A message of an unknown form is returned unchanged."""
    complaint, _, path = str(error).partition(" - at `$")
    place = f"`{path.strip('.`')}`" if path else "it"
    if found := re.fullmatch(r"Expected `(\w+)` of length ([<>]=) (\d+)", complaint):
        noun = "character" if found[1] == "str" else "item"
        return f"{place} must have {_BOUNDS[found[2]]} {int(found[3]):,} {noun}{'' if found[3] == '1' else 's'}"
    if found := re.fullmatch(r"Expected `\w+` ([<>]=) ([\d.]+)", complaint):
        return f"{place} must be {_BOUNDS[found[1]]} {float(found[2]):g}"
    if found := re.fullmatch(r"Expected `([\w |]+)`, got `(\w+)`", complaint):
        wanted = " or ".join(_KINDS.get(kind, kind) for kind in found[1].split(" | "))
        return f"{place} must be {wanted}, and is {_KINDS.get(found[2], found[2])}"
    if found := re.fullmatch(r"Invalid enum value (.+)", complaint):
        return f"{place} can't be {found[1]}"
    return str(error)
