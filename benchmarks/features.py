"""Every feature, timed through Python and through the command line, with its peak memory.

python -m benchmarks.features --data data           # everything
python -m benchmarks.features --data data --logs collegemsg --parts job      # the main job
python -m benchmarks.features --logs shop --parts models --models jodie sgrnn

The parts are `job` (the forecast command, whole and then phase by phase), `python`, `commands`
and `models` (each model's fit, for one epoch, and its forecast). Kernels are compiled beforehand.
"""

import argparse
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import linkcast as lc
from benchmarks.generated import HORIZON, generated_log, warm_up
from benchmarks.logs import STREAMS
from benchmarks.measure import Table
from linkcast.data import shop_log, write_table
from linkcast.forecaster import Ticks
from linkcast.report import add_backtest

GENERATED = {"shop": shop_log, "million": lambda: generated_log(1_000_000, 100_000)}
MODELS: dict[str, dict[str, str]] = {
    **{name: {"model": name} for name in ["auto", "gsnop", "snp", "np", "cnp"]},
    **{
        name: {"model": "plain", "encoder": name}
        for name in ["jodie", "dysat", "tgat", "tgn", "apan"]
    },
    **{
        name: {"model": name}
        for name in [
            *["sgrnn", "si-sgrnn", "vgrnn", "si-vgrnn", "grnn", "vgae", "dynae", "dynrnn"],
            *["dynaernn", "edgebank", "recency", "popularity", "counts", "katz"],
        ]
    },
}
_LATER_EVENTS = 1000
_CANDIDATES = 100
_MOST_EVENTS_FOR_EVERY_MODEL = 100_000


@dataclass
class Bench:
    """One log, and a folder for what is made from it."""

    table: Table
    name: str
    path: Path
    options: dict[str, Any]
    horizon: str
    folder: Path

    def job(self) -> None:
        self._forecast_command()
        self._command("job: start-up alone, a saved model's description", "describe", self._model)
        with self._step("job: read"):
            events = self._read()
        with self._step("job: fit"):
            model = lc.Forecaster(horizon=self.horizon).fit(events)
        with self._step("job: back-test"):
            add_backtest(model)
        with self._step("job: forecast and write"):
            write_table(model.forecast_chunks(), self.folder / "forecast.csv")
        with self._step("job: save"):
            model.save(self._model)

    def python(self) -> None:
        with self._step("read_events"):
            events = self._read()
        past, later = events[:-_LATER_EVENTS], events[-_LATER_EVENTS:]
        with self._step("fit"):
            model = lc.Forecaster(horizon=self.horizon).fit(past)
        with self._step("forecast"):
            forecast = model.forecast()
        with self._step("forecast, new pairs only"):
            model.forecast(new_only=True)
        with self._step("forecast per destination"):
            model.forecast(per="dst")
        with self._step(f"score {len(forecast):,} pairs"):
            model.score(forecast)
        with self._step("expected_hits of the same"):
            model.expected_hits(forecast)
        with self._step("explain 1,000 of them"):
            model.explain(forecast[:1000])
        with self._step("activity"):
            model.activity()
        with self._step("embeddings"):
            model.embeddings()
        candidates = np.random.default_rng(0).choice(forecast["dst"], (len(later), _CANDIDATES))
        with self._step(f"first replay: {len(later):,} events, {_CANDIDATES} candidates each"):
            model.replay(later, candidates)
        with self._step("surprises of the same events"):
            model.surprises(later)
        with self._step(f"update with {len(later):,} events"):
            model.update(later)
        with self._step("report, with its back-test"):
            model.report(self.folder / "report.html")
        with self._step("save"):
            model.save(self._model)
        with self._step("load"):
            lc.load(self._model)
        with self._step("forget one source"):
            model.forget(sources=forecast["src"][:1])
        with self._step("evaluate: window"):
            lc.evaluate(events, {"auto": model.clone()}, "window", sample=2000)
        with self._step("evaluate: ranking"):
            lc.evaluate(events, {"auto": model.clone()}, "ranking", negatives="random")

    def commands(self) -> None:
        forecast, scores = self.folder / "forecast.csv", self.folder / "scores.csv"
        self._command("--help", "--help")
        self._command("describe", "describe", self.path, *self._flags)
        if not self._model.exists():
            self._forecast_command()
        self._command("forecast MODEL", "forecast", self._model, "--out", forecast)
        report = ["--report", self.folder / "report.html"]
        self._command("forecast MODEL --report", "forecast", self._model, *report)
        self._command("score", "score", self._model, forecast, "--out", scores)
        self._command("embeddings", "embeddings", self._model, "--out", self.folder / "e.parquet")
        self._command("update, all of it overlap", "update", self._model, self.path)
        log = [self.path, *self._flags, "--horizon", self.horizon]
        self._command("evaluate", "evaluate", *log, "--sample", 2000)
        if len(self._read()) <= _MOST_EVENTS_FOR_EVERY_MODEL:
            self._command("missing", "missing", *log)

    def models(self, names: list[str]) -> None:
        events = self._read()[-_MOST_EVENTS_FOR_EVERY_MODEL:].compact()
        horizon = Ticks((events.time[-1] - events.time[0]) // 12)
        for name in names:
            try:
                with self._step(f"{name}: fit, 1 epoch over {len(events):,} events"):
                    model = lc.Forecaster(**MODELS[name], horizon=horizon, epochs=1).fit(events)
            except lc.LinkcastError as refusal:
                self.table.add(self.name, "Python", f"{name} refuses: {refusal}", "-", "-")
                continue
            with self._step(f"{name}: forecast 100 sources"):
                model.forecast(events[-10_000:].to_frame()["src"].unique()[:100])

    @property
    def _model(self) -> Path:
        return self.folder / "model.linkcast"

    @property
    def _flags(self) -> list[str]:
        return [f"--{name.replace('_', '-')}={value}" for name, value in self.options.items()]

    def _read(self) -> lc.Events:
        return lc.read_events(self.path, **self.options)

    def _step(self, feature: str) -> Any:
        return self.table.step(self.name, "Python", feature)

    def _command(self, feature: str, *arguments: Any) -> None:
        self.table.command(self.name, "command", feature, arguments=list(arguments))

    def _forecast_command(self) -> None:
        log = [self.path, *self._flags, "--horizon", self.horizon, "-k", 10]
        outputs = ["--out", self.folder / "forecast.csv", "--save", self._model]
        self._command("forecast LOG --out --save", "forecast", *log, *outputs)


def prepare(table: Table, name: str, data: Path, folder: Path) -> Bench:
    if name in STREAMS:
        log = STREAMS[name]
        return Bench(table, name, data / "streams" / log.file, log.options, log.horizon, folder)
    GENERATED[name]().to_csv(folder / "log.csv", index=False)
    return Bench(table, name, folder / "log.csv", {}, HORIZON, folder)


def main() -> None:
    parts = ["job", "python", "commands", "models"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder that holds streams/")
    parser.add_argument("--logs", nargs="+", choices=[*GENERATED, *STREAMS])
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--json", type=Path, help="also write the rows to this file")
    arguments = parser.parse_args()
    public = ["collegemsg", "retail"] if arguments.data else []
    names = arguments.logs or ["shop", *public, "million"]
    if not arguments.data and set(names) & set(STREAMS):
        parser.error("a public log needs --data")
    warm_up(epochs=1)
    table = Table("log", "through", "feature", "seconds", "peak MB", record=arguments.json)
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            bench = prepare(table, name, arguments.data, Path(folder))
            for part in arguments.parts:
                getattr(bench, part)(*[arguments.models] if part == "models" else [])


if __name__ == "__main__":
    main()
