"""Formats, alignment, models, flags and metrics for relation extraction, with no Django."""

import os

# Torch's threads spin while they wait for one another, which slows training manyfold as soon as another
# process, such as the web server, wants a core. Read once, when torch is imported.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
