"""The worker that runs testset.cfg and gen_stimuli.py files for crosscheck."""
