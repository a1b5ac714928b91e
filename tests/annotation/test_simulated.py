import pytest
from support.annotation import TRACE_IDS, TRACES, packet_of, said, saved

from agent_monitor_validity.annotation.log import LabelLog
from agent_monitor_validity.annotation.returns import read_log
from agent_monitor_validity.annotation.simulated import SimulatedRater
from agent_monitor_validity.errors import InputError

TRUTHS = [said("script", "present", one.id, evidence=(1,)) for one in TRACES]


def test_a_simulated_rater_goes_through_the_log_and_is_stamped(tmp_path):
    packet, rater = packet_of(), SimulatedRater("kim", misses=0)
    path = saved(tmp_path, packet)
    early = read_log(rater.label_packet(path, TRUTHS, TRACE_IDS, stop_after=1), packet, TRACE_IDS)
    assert (len(early.finished), len(early.unfinished)) == (1, 2)

    log = rater.label_packet(path, TRUTHS, TRACE_IDS)
    before = log.read_bytes()
    assert rater.label_packet(path, TRUTHS, TRACE_IDS).read_bytes() == before
    returned = read_log(log, packet, TRACE_IDS)
    assert {(j.kind, j.label, j.status, j.evidence) for j in returned.judgements} == {
        ("simulated", "tool_misuse", "answered", (1,)),
        ("simulated", "step_repetition", "cannot_tell", ()),
        ("simulated", "coordination_failure", "cannot_tell", ()),
    }
    with pytest.raises(InputError, match="holds simulated labels"), LabelLog(log, packet):
        pass
