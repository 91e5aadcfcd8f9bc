"""Which numbered role, ARG0 to ARG4, a verb's subject, object or complement has."""

from dqg.graphs import verbs
from dqg.graphs.modifiers import modifier_role
from dqg.graphs.parse import Parse


def _is_passive(parse: Parse, verb: int) -> bool:
    if parse.child(verb, "auxpass", "nsubjpass", "agent") is not None:
        return parse.tags[verb] != "VBG"
    if parse.tags[verb] != "VBN" or parse.child(verb, "aux", "nsubj") is not None:
        return False
    if parse.labels[verb] == "conj":  # "has written and directed", but "was born and raised"
        first = parse.heads[verb]
        is_active = parse.child(first, "aux", "nsubj") is not None and parse.lemmas[first] != "be"
        in_passive = parse.child(first, "auxpass") is not None or not is_active
        return in_passive and parse.child(verb, "dobj") is None
    return True


def subject_role(parse: Parse, verb: int) -> str:
    lemma = parse.lemmas[verb]
    has_object = parse.child(verb, "dobj") is not None
    if _is_passive(parse, verb):
        is_recipient = lemma in verbs.ADDRESSING or (lemma in verbs.DITRANSITIVE and has_object)
        return "ARG2" if is_recipient else "ARG1"
    if lemma in verbs.CONTAINING:
        return "ARG2"
    has_complement = has_object or parse.child(verb, "xcomp", "ccomp") is not None
    is_theme = _is_stative(parse, verb) or (lemma in verbs.ERGATIVE and not has_complement)
    return "ARG1" if is_theme else "ARG0"


def _is_stative(parse: Parse, verb: int) -> bool:
    lemma = parse.lemmas[verb]
    if lemma in verbs.LINKING:
        return parse.child(verb, "acomp") is not None and parse.child(verb, "dobj") is None
    return lemma in verbs.THEME_SUBJECT


def core_role(parse: Parse, verb: int, child: int) -> str | None:
    """The numbered role of a dependent other than the subject."""
    lemma = parse.lemmas[verb]
    match parse.labels[child]:
        case "agent":
            return "ARG0"
        case "dobj":
            return _object_role(parse, verb, child)
        case "dative":
            return "ARG2" if parse.lower[child] != "for" else "ARGM-GOL"
        case "attr" if parse.child(verb, "expl") is not None:
            return "ARG1"
        case "attr" | "acomp" | "oprd":
            return verbs.PREDICATIVE_ROLES.get(lemma, "ARG2")
        case "ccomp" | "xcomp":
            return _complement_role(parse, verb, child)
        case "prep" | "advmod" if lemma == "be" and _is_only_complement(parse, verb, child):
            return "ARG2"  # "is in Oslo", "is here"
        case "prep":
            return verbs.PREPOSITIONAL_ROLES.get((lemma, parse.lower[child]))
        case "advmod" if lemma in verbs.MOTION and parse.lower[child] in ("here", "there", "home"):
            return "ARG4"
    return None


def _object_role(parse: Parse, verb: int, noun: int) -> str:
    lemma = parse.lemmas[verb]
    if parse.lemmas[noun] in verbs.LIGHT_VERB_OBJECTS.get(lemma, ()):
        return "ARGM-PRR"
    if parse.entities[noun] == "DATE" and (lemma == "die" or _is_passive(parse, verb)):
        return "ARGM-TMP"  # "born 5 May 1990"
    if lemma in verbs.ADDRESSING and parse.child(verb, "dative") is None:
        is_person = parse.tags[noun] in ("PRP", "NNP")
        if is_person or parse.child(verb, "ccomp", "xcomp") is not None:
            return "ARG2"
    if lemma == "help" and parse.child(verb, "xcomp") is None:
        return "ARG2"
    return "ARG2" if lemma in verbs.THEME_SUBJECT else "ARG1"


def _complement_role(parse: Parse, verb: int, clause: int) -> str | None:
    lemma = parse.lemmas[verb]
    if clause < verb and lemma not in verbs.REPORTING:
        return None  # the parser's way to join two clauses that only stand side by side
    if lemma in verbs.RAISING:
        return "C-ARG1"
    if lemma == "be":
        return "ARG2" if parse.child(verb, "attr", "acomp") is None else None
    if lemma in verbs.ADDRESSING:
        return "ARG1"
    if parse.child(verb, "dobj") is not None or _is_passive(parse, verb):
        is_purpose = parse.labels[clause] == "xcomp" and lemma not in verbs.OBJECT_CONTROL
        return "ARGM-PRP" if is_purpose else "ARG2"
    return "ARGM-PRP" if lemma in verbs.MOTION else "ARG1"


def _is_only_complement(parse: Parse, verb: int, child: int) -> bool:
    if parse.child(verb, "attr", "acomp", "ccomp", "xcomp", "expl") is not None:
        return False
    if parse.labels[child] == "advmod":
        is_place = modifier_role(parse, child) in ("ARGM-LOC", "ARGM-DIR")
        return is_place or parse.lower[child] == "how"
    return child > verb and child == parse.child(verb, "prep")
