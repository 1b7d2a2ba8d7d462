from hypothesis import settings

from streamasr.whisper.hub import bound_hub_timeout

bound_hub_timeout()  # for the voices and reference models too

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
