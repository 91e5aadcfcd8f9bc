"""PropBank roles derived from a dependency parse."""

from typing import NamedTuple

from dqg.graphs import verbs
from dqg.graphs.arguments import core_role, subject_role
from dqg.graphs.modifiers import modifier_role
from dqg.graphs.parse import SUBJECTS, Parse
from dqg.graphs.wordlist import words_of

NOT_PREDICATES = words_of("aux auxpass amod compound prep")  # labels of "has", "retired", ...
RELATIVE_WORDS = words_of("who whom which that where when why")
# "the day she left"
ADVERBIAL_ANTECEDENTS = {
    "day": "ARGM-TMP",
    "time": "ARGM-TMP",
    "way": "ARGM-MNR",
    "reason": "ARGM-CAU",
}


class Role(NamedTuple):
    label: str  # such as "ARG0" or "ARGM-TMP"
    head: int  # the token whose subtree fills the role


def label_roles(parse: Parse) -> dict[int, list[Role]]:
    """The roles of each verbal predicate."""
    subjects: dict[int, int] = {}
    frames = {}
    for token in parse.top_down():  # a verb may inherit its subject from one above it
        subject = _subject(parse, token, subjects)
        if subject is not None:
            subjects[token] = subject
        if _is_predicate(parse, token):
            frames[token] = _frame(parse, token, subject)
    return dict(sorted(frames.items()))


def _is_predicate(parse: Parse, token: int) -> bool:
    return (
        parse.tags[token].startswith("VB")
        and parse.labels[token] not in NOT_PREDICATES
        and not _is_semi_modal(parse, token)
    )


def _is_semi_modal(parse: Parse, verb: int) -> bool:
    """As in "has to leave" and "is going to leave"."""
    infinitive = parse.child(verb, "xcomp")
    return (
        parse.lemmas[verb] in verbs.SEMI_MODAL
        and parse.lower[verb] not in ("go", "goes", "went", "gone")
        and infinitive is not None
        and parse.child(infinitive, "aux") is not None
        and parse.child(verb, "dobj") is None
    )


def _subject(parse: Parse, token: int, subjects: dict[int, int]) -> int | None:
    """A word's own subject, or the one that it is understood to have."""
    own = parse.child(token, *SUBJECTS)
    if own is not None:
        return own
    head = parse.heads[token]
    match parse.labels[token]:
        case "acl" | "relcl":
            is_infinitive = parse.tags[token] == "VB"  # "a plan to leave": the plan stays put
            return subjects.get(parse.heads[head]) if is_infinitive else head
        case "xcomp" if parse.lemmas[head] in verbs.OBJECT_CONTROL | verbs.ADDRESSING:
            controller = parse.child(head, "dobj") if parse.lemmas[head] != "use" else None
            return subjects.get(head) if controller is None else controller
        case "xcomp" | "advcl" | "conj" | "acomp" | "prep" | "pcomp":
            return subjects.get(head)
    return None


def _frame(parse: Parse, verb: int, subject: int | None) -> list[Role]:
    roles = []
    if subject is not None:
        roles.append(Role(subject_role(parse, verb), subject))
    for child in parse.children[verb]:
        if label := core_role(parse, verb, child) or modifier_role(parse, child):
            roles.append(Role(label, child))
    roles += _shared_roles(parse, verb)
    return _with_antecedents(parse, verb, roles)


def _shared_roles(parse: Parse, verb: int) -> list[Role]:
    """What coordinated verbs have in common beyond a subject: "can write and direct films"."""
    roles = []
    if parse.labels[verb] == "conj" and parse.child(verb, "aux", *SUBJECTS) is None:
        modal = parse.child(parse.heads[verb], "aux")
        if modal is not None and parse.tags[modal] == "MD" and parse.tags[verb] == "VB":
            roles.append(Role("ARGM-MOD", modal))
    second = parse.child(verb, "conj")
    if second == verb + 2 and parse.tags[second] == parse.tags[verb]:
        shared = parse.child(second, "dobj", "agent")
        if shared is not None and (label := core_role(parse, verb, shared)):
            roles.append(Role(label, shared))
    return roles


def _with_antecedents(parse: Parse, verb: int, roles: list[Role]) -> list[Role]:
    """Give a relative word's role to the noun that it stands for, and `R-` that role to it."""
    resolved = []
    for role in roles:
        noun = _antecedent(parse, role.head)
        if noun is None:
            resolved.append(role)
        else:
            resolved += [Role(role.label, noun), Role(f"R-{role.label}", role.head)]
    has_gap = parse.labels[verb] == "relcl" and len(resolved) == len(roles)
    if has_gap and parse.heads[verb] not in (role.head for role in roles):  # "the film she made"
        noun = parse.heads[verb]
        label = ADVERBIAL_ANTECEDENTS.get(parse.lemmas[noun], "ARG1")
        if label not in (role.label for role in roles):
            resolved.append(Role(label, noun))
    return resolved


def _antecedent(parse: Parse, token: int) -> int | None:
    word = parse.child(token, "pobj") if parse.labels[token] in ("prep", "agent") else token
    clause = parse.heads[token]
    is_relative = word is not None and parse.lower[word] in RELATIVE_WORDS and token < clause
    return parse.heads[clause] if is_relative and parse.labels[clause] == "relcl" else None
