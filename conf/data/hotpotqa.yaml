# Downloaded on first use. Train is the official training set. Valid is the 1,300 rows of the
# official development set that dqg's defaults were tuned on, and test is its other 6,105.
_target_: dqg.data.sources.HotpotQA
context: supporting # or paragraphs: all ten, distractors included
skip_unanswerable: false # true leaves records with no supporting sentence out of valid and test

# true tests on the whole development set, as papers do, and draws valid from train (5%).
full_dev: false
split_by: passage # for that draw: records that share a passage stay together; or a whole context
