"""The figures printed by Goh, Li and Miao (2021) and by Pan et al. (2020)."""

FEATURES = ("type", "in_answer", "tag")
LABELS = ("pobj", "SIMILAR", "nsubj", "cop", "partmod", "dobj", "conj")
TAGS = ("NNP", "NN", "VBN", "VBZ", "NNS", "IN", "VBD", "CD", "PRP", "VBG")

# Goh et al.; Tables 2 and 3 give F1 and accuracy.
UNPROBED = (67.6, 84.7)
TABLE_2 = {"type": (47.7, 41.5), "in_answer": (64.9, 82.4), "tag": (63.7, 83.7)}
TABLE_3 = {
    "pobj": (67.5, 84.7),
    "SIMILAR": (59.5, 82.0),
    "nsubj": (67.7, 84.7),
    "cop": (67.6, 84.6),
    "partmod": (60.6, 82.4),
    "dobj": (67.6, 84.7),
    "conj": (67.6, 84.7),
}
THOUSANDS_OF_EDGES = dict(zip(LABELS, (752, 353, 283, 225, 122, 118, 109), strict=True))
TABLE_4 = {  # the change in F1, per tag
    "pobj": (-0.09, -0.12, 0.05, 0.07, -0.06, -0.27, 0.02, -0.44, -0.23, 0.32),
    "SIMILAR": (-7.74, -8.21, -8.96, -7.28, -8.03, -8.54, -8.71, -8.69, -6.82, -8.96),
    "nsubj": (0.12, -0.02, 0.09, 0.16, 0.29, 0.15, -0.05, -0.24, 0.17, 0.36),
    "cop": (0.04, -0.03, 0.08, -0.11, 0.34, 0.1, 0.05, -0.16, -0.07, 0.16),
    "partmod": (-6.85, -7.15, -7.57, -5.72, -6.92, -7.08, -7.55, -8.13, -5.81, -7.61),
    "dobj": (0.05, -0.05, 0.03, 0.19, -0.02, 0.03, 0.04, -0.13, 0.07, 0.0),
    "conj": (-0.08, -0.02, 0.02, 0.02, 0.07, -0.08, 0.1, -0.24, 0.17, 0.24),
}
GROUPS = ("all", "irrelevant", "relevant", *TAGS)
TABLE_5 = {  # per group
    "nodes": (21.9, 21.3, 23.4, 21.5, 21.9, 21.5, 20.7, 24.4, 24.2, 19.8, 17.2, 23.6, 26.5),
    "edges": (22, 21.3, 24, 21.6, 22.1, 21.6, 20.8, 24.7, 24.3, 19.6, 16.9, 24.2, 26.9),
    "density": (
        0.137,
        0.139,
        0.134,
        0.139,
        0.138,
        0.143,
        0.161,
        0.123,
        0.112,
        0.142,
        0.161,
        0.143,
        0.107,
    ),
    "subgraphs": (2502, 1836, 666, 726, 590, 202, 160, 185, 147, 108, 88, 56, 46),
}
TABLE_6 = {  # summed masks, per tag
    "pobj": (1241.6, 996.7, 315.9, 193.2, 280.6, 207.4, 129.7, 180, 93, 60.4),
    "SIMILAR": (460.4, 383.9, 126.7, 68.1, 73.4, 23.6, 31, 26.1, 39.3, 28.8),
    "nsubj": (113.4, 149.2, 33.9, 36, 67.7, 18.8, 36.9, 15.9, 28.1, 9),
    "cop": (535.5, 487.2, 118.8, 142, 52.3, 52, 76.5, 56.8, 32.9, 20.7),
    "partmod": (180.5, 130.9, 90.2, 35.6, 26.8, 14.9, 19.5, 22.8, 9.4, 18),
    "dobj": (133.9, 139.4, 37.3, 29.8, 57.9, 17.6, 40.1, 22.3, 19.6, 21.4),
    "conj": (160.7, 117.8, 38.4, 18.1, 40.4, 25.3, 16, 13.5, 5, 6.9),
}
# BLEU-4. The paper labels its last row "4 Heads" too; its text makes that 8.
TABLE_7 = {"joint": 15.28, "joint-heads-4": 15.26, "joint-heads-8": 14.97}
TABLE_10 = {"original": 57_741_719, "heads4": 59_718_545, "heads8": 62_876_561}
TABLE_11 = {  # Their example's passage is HotpotQA's, and is left out.
    "joint": "are cooking light and vibe both magazines",
    "joint-heads-4": "cooking light and vibe , are both magazines ?",
    "joint-heads-8": "cooking light and vibe are both what ?",
}

PAN_BLEU = {
    "joint": 15.53,
    "joint-roles": 15.03,
    "generation-only": 14.66,
    "joint-no-relations": 14.15,
    "joint-no-graph": 13.85,
}
