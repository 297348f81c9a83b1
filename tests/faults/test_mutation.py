"""Each log reader under seeded mutation."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from orrery_engine.hosts import HOSTS
from orrery_engine.hosts.jsonl import Bookmark, read_log
from tests.support import DRIVERS

JUNK = (b"", b"\n", b"\0", b'"', b"{", b"}", b"[]", b"null", b"-1", b"1e999", b"\xff", b"\\ud800", b'"type":')
MUTATIONS = st.lists(
    st.tuples(st.floats(0, 1), st.sampled_from((0, 1, 7, 300)), st.sampled_from(JUNK)), min_size=1, max_size=4
)


@pytest.mark.parametrize("host", DRIVERS)
def test_no_mutation_crashes_a_reader_or_turns_a_mismatch_into_proven(home, host):
    worker = home.add(f"{host}/model-substituted")
    whole = worker.log.read_bytes()

    @given(MUTATIONS)
    @settings(suppress_health_check=list(HealthCheck), max_examples=250)
    def holds(mutations):
        log = bytearray(whole)
        for place, length, junk in mutations:
            start = int(place * len(log))
            log[start : start + length] = junk
        worker.log.write_bytes(log)
        proof = home.prove(worker)
        assert proof.status != "proven"
        reader, bookmark, path = HOSTS[host].reader(str(worker.log))(), Bookmark(), str(worker.log)
        read_log(path, reader, bookmark)  # Without the net that would turn a crash into a finding.
        reader.facts(path, bookmark.torn)

    holds()
