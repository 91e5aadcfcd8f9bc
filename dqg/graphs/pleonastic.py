"""Words that look like pronouns but stand for nothing."""

from dqg.graphs.parse import NOUN_SUBJECTS, Parse
from dqg.graphs.wordlist import words_of

# "It is said that", "it seems that", "it is hard to"
REPORTING = words_of("""
    agreed alleged announced appeared appears argued assumed believed claimed confirmed decided
    discovered estimated expected found hoped known noted reported revealed rumored rumoured said
    seemed seems speculated stated suggested thought turned turns
""")
WEATHER = words_of("rain rains rained raining snow snows snowed snowing")
EVALUATIONS = words_of("""
    clear coincidence common customary difficult easy hard illegal important impossible
    likely necessary possible uncertain unclear unknown unusual
""")
MAKING = words_of("make makes made making find finds found")
TAKING = words_of("take takes took taken")


def refers(parse: Parse, token: int) -> bool:
    """It is neither part of a name, as in "Let It Be", nor an empty "it"."""
    word = parse.words[token]
    opens_sentence = token == 0 or parse.sentences[token - 1] != parse.sentences[token]
    may_have_capital = opens_sentence or parse.words[token - 1] == "."
    if not (word.islower() or (word.istitle() and may_have_capital)):
        return False
    return parse.lower[token] != "it" or not _is_pleonastic(parse, token)


def _is_pleonastic(parse: Parse, token: int) -> bool:
    head = parse.heads[token]
    if parse.lower[token - 1] in MAKING and token + 1 < len(parse):  # "made it hard", "made it to"
        return parse.lower[token + 1] in EVALUATIONS | {"to", "into", "easier", "harder"}
    if parse.labels[token] not in NOUN_SUBJECTS:
        return False
    if parse.lower[head] in WEATHER or _is_cleft(parse, head):
        return True
    predicate = parse.child(head, "acomp", "attr")
    word = parse.lower[head if predicate is None else predicate]
    clauses = [
        clause
        for holder in ([head] if predicate is None else [head, predicate])
        for clause in parse.children[holder]
        if clause > head and parse.labels[clause] in ("ccomp", "xcomp", "advcl", "acl")
    ]
    if word in EVALUATIONS:
        return bool(clauses)
    is_finite = any(parse.labels[clause] == "ccomp" for clause in clauses)
    is_adjective = predicate is not None and parse.tags[predicate] == "JJ"
    return is_finite and (word in REPORTING or is_adjective)


def _is_cleft(parse: Parse, verb: int) -> bool:
    """As in "it was not until 1990 that", "it was Grieg who" and "it took years to"."""
    following = parse.lower[verb + 1 : verb + 9]
    if parse.lower[verb] in TAKING:
        return "to" in following and "place" not in following
    if parse.lower[verb] not in ("is", "was") or not following:
        return False
    if parse.tags[verb + 1] in ("NNP", "PRP"):
        return "who" in following[:4]
    opens_phrase = following[0] in ("not", "only", "here", "there", "then", "during", "in", "at")
    return opens_phrase and ("that" in following or "until" in following)
