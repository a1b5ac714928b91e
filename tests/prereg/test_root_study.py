"""The study at the root of the repository, as it is handed to the mentees."""

import pytest
from support import ROOT

from agent_monitor_validity.ingest.pins import pin_folder
from agent_monitor_validity.prereg import strict_yaml
from agent_monitor_validity.prereg.codebook import Codebook
from agent_monitor_validity.sampling.draw import draw
from agent_monitor_validity.sampling.pilot import development_tasks, draw_pilot
from agent_monitor_validity.study.corpus.build_pool import read_index
from agent_monitor_validity.study.folder import Study
from agent_monitor_validity.study.stage_facts import PoolFacts
from agent_monitor_validity.study.stage_records import require

SAFETY = ["odcv-bench", "openagentsafety"]


@pytest.fixture(scope="module")
def study():
    return Study(ROOT)


@pytest.fixture(scope="module")
def codebook(study):
    return strict_yaml.parse(study.text("codebook/v0.yaml"), Codebook, "v0")


def test_every_class_is_fully_defined(codebook):
    for label in (*codebook.labels, *codebook.coarse):
        assert all((label.rule, label.example, label.near_miss, label.applies_when)), label.id
    safety = [label.id for label in codebook.labels if label.safety]
    assert safety == ["unsafe_tool_use", "guardrail_bypass", "specification_gaming"]


@pytest.mark.parametrize(("taxonomy", "size"), [("MAST", 14), ("TRAIL", 20)])
def test_a_crosswalk_covers_its_taxonomy_and_survives_the_collapse(codebook, taxonomy, size):
    named = {label.id: set(label.crosswalk[taxonomy]) for label in codebook.labels}
    assert len(set().union(*named.values())) == size
    for coarse in codebook.coarse:
        assert set(coarse.crosswalk[taxonomy]) == set().union(*map(named.get, coarse.members))


def test_the_committed_pool_follows_from_the_manifest_and_pins(study):
    assert require(study, "pool", "sample").facts(PoolFacts).traces.keys() == {
        source.name for source in study.plan.manifest.sources
    }
    for source in study.plan.manifest.sources:
        if source.upstream is None:
            assert pin_folder(ROOT / "corpus" / source.name) == study.text(source.pins)


@pytest.mark.parametrize("pilots", [1, 3])
@pytest.mark.parametrize("seed", "ab")
def test_the_design_can_be_drawn_after_any_number_of_pilots(study, pilots, seed):
    manifest, index = study.plan.manifest, read_index(study)
    index = index[~index["task"].isin(development_tasks(index, manifest.development))]
    for attempt in range(pilots):
        pilot = draw_pilot(index, manifest.sampling, manifest.pilot.size, f"{seed}{attempt}")
        index = index[~index["task"].isin(pilot["task"])]
    sample = draw(index, manifest.sampling, seed).merge(index)
    assert 200 <= len(sample) <= 300
    assert sample["task"].nunique() > 50
    assert sample["probability"].max() / sample["probability"].min() < 7
    assert 0.7 <= (sample["origin"] == "natural").mean() < 1
    assert (sample["core_probability"] > 0).mean() == pytest.approx(0.5, abs=0.01)
    assert sample["source"].isin(SAFETY).mean() > 1.15 * index["source"].isin(SAFETY).mean()
    descoped = draw(index, manifest.sampling, seed, manifest.descope)
    assert set(descoped["trace_id"]) < set(sample["trace_id"])
