# Your own files, in any format of docs/data.md.
_target_: dqg.data.sources.Files
train: null
valid: null # drawn from train when not given
test: null # drawn from train when neither it nor valid is given

context: supporting # or paragraphs: all of a record's, distractors included
skip_unanswerable: false # true leaves records with no support out of valid and test

columns: # what your file calls each field
  context: context
  answer: answer
  question: question
  id: id
  title: title

# For splits drawn from train. The run's own seed has no effect on them.
valid_share: 0.1
test_share: 0.1
split_seed: 0
split_by: passage # records that share a passage stay together; context: only if they share all
