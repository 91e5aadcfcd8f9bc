"""Classes of English verbs, by how PropBank numbers their arguments. All words are lemmas."""

from dqg.graphs.wordlist import words_of

# The subject does nothing, so it is ARG1, and a complement is ARG2.
THEME_SUBJECT = words_of("""
    appear arise arrive be become belong come consist cost depend derive die differ disappear
    emerge exist expire fall flow happen last lie matter occur originate range remain rise seem
    sit sound stand stay stem suffice tend vary
""")
# The same, but only without an object: "the school opened" beside "she opened the school".
ERGATIVE = words_of("""
    air begin boil break burn change close collapse combine continue crash debut decline decrease
    develop dissolve double drop dry end evolve expand explode extend fail fill fit form freeze
    grow hang heal improve increase melt merge move open peak premiere rank return roll sell
    settle shift shrink shut sink slow split spread start stop turn
""")
# The same, but only with an adjective: "it went wrong" beside "she went home".
LINKING = words_of("get go prove smell taste turn")
# The subject is the whole, ARG2, and the object its part, ARG1.
CONTAINING = words_of("comprise include involve")
# The subject belongs to the verb that follows: "it seems to work", "she has to go".
RAISING = words_of("appear happen seem tend")
SEMI_MODAL = words_of("go have")
# The person addressed is ARG2, whether or not another object follows.
ADDRESSING = words_of("advise ask email promise teach tell")
DITRANSITIVE = ADDRESSING | words_of("""
    award bring charge give grant hand lend offer owe pay sell send serve show
""")
# The object is the subject of the infinitive, which is ARG2: "she persuaded him to go".
OBJECT_CONTROL = words_of("""
    appoint assign challenge choose commission compel convince elect enable encourage force hire
    inspire instruct invite lead order persuade remind require select urge use
""")
# What is reported may come first: "It works, she said".
REPORTING = words_of("add argue believe claim explain guess note report say state tell think write")
# The noun is the real predicate, ARGM-PRR: "take a look".
LIGHT_VERB_OBJECTS = {
    "do": words_of("job research search work"),
    "give": words_of("call speech try"),
    "have": words_of("conversation discussion effect experience look meeting"),
    "make": words_of("appearance attempt call change choice debut decision effort mistake"),
    "take": words_of("action break care look part trip walk"),
}

# Verbs whose adjective or predicate noun is not ARG2.
PREDICATIVE_ROLES = {"feel": "ARG1", "look": "ARG1", "remain": "ARG3", "stay": "ARG3"}

MOTION = words_of("come fall go return rise travel")
# For each preposition and role, the verbs whose phrase with it is a core argument.
_PREPOSITIONAL = {
    ("about", "ARG1"): "ask care complain forget hear know learn read say speak talk tell think"
    " wonder worry write",
    ("against", "ARG1"): "compete fight play protest",
    ("as", "ARG1"): "act serve work",
    ("as", "ARG2"): "appoint cast classify consider credit define describe elect identify know"
    " list name recognise recognize refer regard release see select treat use view",
    ("at", "ARG1"): "aim glance laugh look stare",
    ("at", "ARG2"): "base locate peak work",
    ("at", "ARG3"): "stay",
    ("at", "ARG4"): "arrive",
    ("for", "ARG1"): "account apply ask call care hope look opt pray search vote wish",
    ("for", "ARG2"): "blame know nominate prepare provide thank use wait work",
    ("for", "ARG3"): "charge pay sell",
    ("from", "ARG1"): "benefit recover suffer",
    ("from", "ARG2"): "borrow buy derive differ get hear keep learn obtain order prevent protect"
    " receive remove separate take",
    ("from", "ARG3"): "come fall go return rise",
    ("in", "ARG1"): "believe invest participate specialise specialize succeed",
    ("in", "ARG2"): "base engage include interest involve lie locate place put result set sit"
    " situate",
    ("in", "ARG3"): "remain stay",
    ("in", "ARG4"): "arrive",
    ("into", "ARG1"): "enter look",
    ("into", "ARG2"): "convert develop divide get make move put transform translate turn",
    ("into", "ARG4"): "come fall go",
    ("like", "ARG1"): "feel look",
    ("like", "ARG2"): "seem sound taste",
    ("of", "ARG1"): "approve dream hear know speak think",
    ("of", "ARG2"): "accuse compose consist convict deprive inform make remind",
    ("on", "ARG1"): "agree comment concentrate count decide insist plan rely report work",
    ("on", "ARG2"): "base depend focus impose lie place put sit spend",
    ("to", "ARG1"): "agree appeal belong listen object refer reply respond",
    ("to", "ARG2"): "add apply assign attach award bring change compare connect contribute convert"
    " dedicate deliver elect email explain extend forward get give happen introduce invite lead"
    " lend limit link lose marry move offer pay present provide relate report say sell send show"
    " sign speak submit take talk transfer write",
    ("to", "ARG4"): "come fall go increase return rise travel",
    ("with", "ARG1"): "comply cope deal meet",
    ("with", "ARG2"): "agree associate charge collaborate combine compare connect cover discuss"
    " equip fill help merge provide replace share speak talk",
    ("with", "ARG3"): "work",
}
PREPOSITIONAL_ROLES = {
    (verb, preposition): role
    for (preposition, role), verbs in _PREPOSITIONAL.items()
    for verb in verbs.split()
}
