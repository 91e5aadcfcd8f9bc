# Downloaded on first use. Valid is a fixed 5% of the training set; test is the development set.
_target_: dqg.data.sources.HotpotQA
context: supporting # or paragraphs: all ten, distractors included
skip_unanswerable: false # true leaves records with no supporting sentence out of valid and test
