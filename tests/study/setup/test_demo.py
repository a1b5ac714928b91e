import json


def test_the_demo_verifies_and_is_stamped(amv, finished_demo):
    assert amv("verify", "--study", finished_demo).status == 0
    for stage in ("confirmatory", "exploratory"):
        folder = finished_demo / "analysis" / stage
        results = json.loads((folder / "results.json").read_text())
        assert "simulated" in results["stamps"][0]
        assert all("rehearsal" in board["stamps"] for board in results["boards"])
        assert "REHEARSAL" in (folder / "report.html").read_text()


def test_the_demo_leaves_a_folder_in_use_alone(amv, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    outcome = amv("demo", tmp_path)
    assert outcome.status == 2 and "is not empty" in outcome.err
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
