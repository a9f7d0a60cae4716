"""How often to ask the driver. Asking keeps a laptop's GPU awake."""

from typing import NamedTuple

from cudamend.core.monitor.readings import QUIET_LOAD, Sample

LIVE = 2.0
RESTING = 30.0  # a card needs about ten quiet seconds to fall asleep


class Pace(NamedTuple):
    delay: float  # seconds until the next sample
    hold: bool  # whether NVML stays open until then


def after(sample: Sample, on_show: bool) -> Pace:
    working = any((reading.load or 0) > QUIET_LOAD for reading in sample.readings)
    if not (on_show or working):
        return Pace(RESTING, hold=False)
    return Pace(LIVE, hold=True)
