from dataclasses import replace
from pathlib import Path
from threading import get_ident
from time import sleep

import numpy as np
import pandas as pd
import pytest
import torch

import linkcast as lc
from linkcast.evaluation.compare import find_protocol
from linkcast.evaluation.workers import workers
from linkcast.history.compiled import in_parallel
from linkcast.reproduce import Report, Results, Runner, Selection, find_experiments, versions
from linkcast.reproduce.catalogue import PAPERS, find_files, write
from linkcast.reproduce.datasets import locate, read_dataset
from linkcast.reproduce.experiment import Entry, Experiment, Run
from linkcast.reproduce.results import Record

EXPERIMENTS = [experiment for paper in PAPERS.values() for experiment in paper]
MRR = {"MRR": "mrr"}


@pytest.fixture(scope="module")
def data(tmp_path_factory, habits):
    """The data sets that users bring, in their layouts."""
    folder, rng = tmp_path_factory.mktemp("data"), np.random.default_rng(0)
    rows = [f"{u[1:]},{i[1:]},{t}.0,0,0.5,{t % 3},-1" for u, i, t in habits.itertuples(index=False)]
    header = "user_id,item_id,timestamp,state_label,comma_separated_list_of_features"
    for name in ("reddit", "mooc"):
        (folder / f"{name}.csv").write_text("\n".join([header, *rows]))
    src = rng.integers(40, size=1400)
    links = pd.DataFrame({"src": src, "dst": (src + rng.integers(1, 5, 1400)) % 40})
    for name in ("hepth", "social_evolution"):
        links.assign(snapshot=np.arange(1400) % 14).to_csv(folder / f"{name}.csv", index=False)
    nodes = pd.DataFrame({"id": range(42), "calls": rng.random(42)})
    nodes.to_csv(folder / "social_evolution_nodes.csv", index=False)
    dates = pd.date_range("2000-01-01", "2000-12-31", 1400).strftime("%Y-%m-%d")
    cited = links.set_axis(["from", "to"], axis=1).assign(date_x=dates, date_y="1999-01-01")
    cited.to_csv(folder / "hepth_2000_2002.csv.gz")
    return folder


@pytest.fixture
def runner(tmp_path, data):
    return Runner(Results(tmp_path / "runs.jsonl"), {"reddit": data / "reddit.csv"}, "cpu")


def entry(*models, **changes):
    runs = [Run("reddit", "gsnop-0.3", model) for model in models]
    return replace(Entry("TGN", "REDDIT_0.3", runs, MRR, chosen_by="mrr"), **changes)


def test_every_run_has_valid_settings():
    runs = [run for x in EXPERIMENTS for entry in x.entries for run in entry.choices]
    for run in {replace(run, dataset="").key: run for run in runs}.values():
        assert lc.Forecaster(run.model, **run.settings).label
        assert find_protocol(run.protocol, **run.options).period == "test"


@pytest.mark.parametrize(
    ("paper", "name", "count", "place", "figure"),
    [
        ("gsnop", "table-2", 120, ("TGN+GSNOP", "WIKI_0.1", "MRR"), 0.7674),
        ("gsnop", "table-3", 400, ("JODIE", "10%", "AP"), 0.0238),
        ("gsnop", "table-4", 100, ("APAN", "SNP", "AP"), 0.1090),
        ("sgrnn", "table-2", 108, ("SI-SGRNN", "Cora", "AUC"), 95.24),
        ("sgrnn", "table-3", 56, ("SGRNN", "Colab", "AUC"), 88.67),
        ("sgrnn", "table-4", 56, ("SI-VGRNN", "Enron", "AUC"), 88.60),
    ],
)
def test_every_published_figure_has_its_entry(runner, paper, name, count, place, figure):
    points = Report(find_experiments(paper, [name])[0], runner.results).points
    assert points.published.count() == count
    assert points.groupby(["row", "column", "metric"]).published.first()[place] == figure


@pytest.mark.parametrize(
    ("paper", "dataset"),
    [("gsnop", "reddit"), ("gsnop", "mooc"), ("sgrnn", "hep-th"), ("sgrnn", "social-evolution")],
)
def test_the_papers_other_data_sets_run(tmp_path, data, paper, dataset):
    selection = Selection(
        [dataset], ["jodie+gsnop" if paper == "gsnop" else "sgrnn"], [0], epochs=1
    )
    [experiment] = selection.apply(find_experiments(paper, ["table-2"]))
    results, entries = Results(tmp_path / "runs.jsonl"), experiment.entries[:1]
    Runner(results, find_files(entries, data, results), "cpu").fill(entries)
    [record] = results.records.values()
    assert record.metrics["epochs"] == 1
    assert 0 < record.metrics["ap"] <= 1
    assert 0 < record.metrics["validation"] <= 1


def test_jodies_layout_keeps_its_features_and_two_kinds(data):
    events = read_dataset("mooc", locate("mooc", data))
    assert (events.features.shape[1], len(events.vocabulary)) == (3, 70)


def test_citations_become_cumulative_snapshots(data):
    log = read_dataset("hep-th-subset", locate("hep-th-subset", data)).to_frame()
    links = [set(zip(x.src, x.dst, strict=True)) for _, x in log.groupby("time")]
    assert len(links) == 4
    assert links[0] < links[1] <= links[3]


def test_the_best_choice_goes_on_to_the_other_seeds(runner):
    runner.fill([entry("popularity", "recency", seeds=range(2))])
    done = [(x.run.model, x.run.seed) for x in runner.results.records.values()]
    assert done == [("popularity", 0), ("recency", 0), ("recency", 1)]


def test_first_seeds_and_important_entries_come_first(runner):
    entries = [entry("katz", priority=0.5), entry("recency", seeds=range(2))]
    order = [(run.model, run.seed) for run in runner.waiting(entries)]
    assert order == [("recency", 0), ("katz", 0), ("recency", 1)]


def test_a_stopped_run_goes_on(runner):
    entries = [entry("recency"), entry("edgebank")]
    runner.fill(entries[:1])
    again = replace(runner, results=Results(runner.results.path), seconds=0)
    again.fill(entries)
    assert [run.model for run in again.waiting(entries)] == ["edgebank"]


def test_a_failed_run_stops_no_other(runner):
    runner.fill([entry("no-such-model"), entry("recency")])
    assert [run.model for run in runner.failed.values()] == ["no-such-model"]
    assert len(runner.results.records) == 1


def test_worker_processes_give_the_same_result(runner, tmp_path):
    parallel = replace(runner, results=Results(tmp_path / "parallel.jsonl"), jobs=2)
    for each in (runner, parallel):
        each.fill([entry("recency")])
    [one], [other] = runner.results.records.values(), parallel.results.records.values()
    assert one.metrics["mrr"] == other.metrics["mrr"]


def test_results_of_other_data_or_a_foreign_file_are_refused(runner):
    runner.results.add(Record.made_now(entry("recency").choices[0], "other", "cpu", {}))
    with pytest.raises(lc.LinkcastError, match="another copy of reddit"):
        runner.fill([entry("recency")])
    runner.results.path.write_text("a,b")
    with pytest.raises(lc.LinkcastError, match="isn't a file of results"):
        Results(runner.results.path)


def test_tables_show_spread_gaps_and_the_papers_figure(runner):
    entries = [entry("recency", seeds=range(3)), entry("katz", row="JODIE")]
    for seed, mrr in enumerate([0.5, 0.7]):
        run = replace(entries[0].choices[0], seed=seed)
        runner.results.add(Record.made_now(run, "digest", "cpu", {"mrr": mrr}))
    text = Report(Experiment("gsnop", "table-2", "", entries, ""), runner.results).markdown()
    assert "| TGN | 0.600 ± 0.141, n=2 (0.859) |\n| JODIE | not run (0.810) |" in text
    assert "In brackets" in text
    ours = Report(Experiment("gsnop", "table-ode", "", entries, ""), runner.results)
    assert "In brackets" not in ours.markdown()


def test_a_figure_is_drawn(runner, tmp_path):
    entries = [entry("recency", column="a"), entry("edgebank", column="b")]
    runner.fill(entries)
    report = Report(Experiment("gsnop", "figure-9", "", entries, "", axis="x"), runner.results)
    assert write(report, tmp_path)[1].read_bytes().startswith(b"\x89PNG")


def test_an_unknown_filter_lists_the_choices():
    with pytest.raises(lc.LinkcastError, match=r"no data set 'wikipedia'.*wiki"):
        Selection(datasets=["wikipedia"]).apply(find_experiments("gsnop"))


def test_one_cell_can_be_picked_and_given_the_papers_preset():
    selection = Selection(
        preset="paper", rows=["TGN", "auto"], columns=["50%"], panels=["WIKI_0.1"]
    )
    [table] = selection.apply(find_experiments("gsnop", ["table-3"]))
    [tgn], [auto] = (entry.choices for entry in table.entries)
    assert (tgn.settings, tgn.options["ratio"]) == ({"encoder": "tgn", "preset": "paper"}, 0.5)
    assert not auto.settings
    with pytest.raises(lc.LinkcastError, match=r"no column '5%'.*50%"):
        Selection(columns=["5%"]).apply(find_experiments("gsnop", ["table-3"]))


def test_the_variational_rows_share_one_kl_weight():
    for table in find_experiments("sgrnn", ["table-2", "table-3", "table-4", "figure-6"]):
        runs = [run for entry in table.entries for run in entry.choices]
        for run in (run for run in runs if run.model.endswith(("sgrnn", "vgrnn"))):
            assert run.settings.get("kl_weight", None if "vgrnn" in run.model else 1) == 1


def test_a_run_of_changed_code_is_run_again(runner, monkeypatch):
    entries = [entry("recency"), entry("edgebank")]
    runner.fill(entries)
    assert {x.version for x in runner.results.records.values()} == {versions.code_version()}
    monkeypatch.setitem(versions.CHANGES, "recency", 1)
    again = replace(runner, results=Results(runner.results.path))
    assert [run.model for run in again.waiting(entries)] == ["recency"]
    again.fill(entries)
    assert (len(again.results.records), again.results.outdated) == (2, 0)


@pytest.mark.parametrize("paper", PAPERS)
def test_the_published_results_are_current(paper):
    results = Results(Path(__file__).parents[2] / "docs" / "results" / f"{paper}.jsonl")
    assert results.records
    assert not results.outdated


def test_a_latents_checks_are_kept_with_its_run(runner):
    run = Run("reddit", "gsnop-0.3", "snp", {"epochs": 1}, {"sample": 100})
    runner.fill([entry(choices=[run])])
    metrics = runner.results.records[run.key].metrics
    assert metrics["kl_nats"] > 0
    assert 0 < metrics["mrr_z0"] != metrics["mrr"]


def threads_of_a_kernel():
    threads = set()
    in_parallel(lambda rows: (threads.add(get_ident()), sleep(0.01)), 1000, grain=1)
    return len(threads)


def test_workers_share_out_the_kernels_threads(monkeypatch):
    monkeypatch.setenv("NUMBA_NUM_THREADS", "4")
    monkeypatch.setattr(torch, "get_num_threads", lambda: 4)
    with workers(2) as pool:
        assert pool.submit(threads_of_a_kernel).result() == 2
