# A small synthetic set that comes with dqg.
_target_: dqg.data.sources.Sample
