"""Python imports this first, in Orrery's own process and in each of its jobs."""

from tests.faults.cutting import arm

arm()
