"""`activity` on CDNOW and Online Retail: counts, who orders, and how often the ranges hold."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks.measure import Table
from linkcast import Events, Forecaster, read_events

_CUTS = {
    "test": ("1997-09-30", "273d", "2011-09-09"),
    "validation": ("1997-06-30", "91d", "2011-06-01"),
}


def cdnow(data: Path) -> Events:
    """One purchase a day, and no product."""
    rows = pd.read_csv(data / "customers/CDNOW_sample.txt.gz", sep=r"\s+", header=None)
    rows = rows.set_axis(["full_id", "customer", "date", "discs", "dollars"], axis=1)
    days = rows.groupby(["customer", "date"], as_index=False)["dollars"].sum()
    return read_events(days, features=["dollars"])


def retail(data: Path) -> Events:
    rows = pd.read_csv(data / "streams/online_retail.csv.gz").dropna(subset="CustomerID")
    rows["revenue"] = rows["Quantity"] * rows["UnitPrice"]
    columns = "CustomerID", "StockCode", "InvoiceDate"
    return read_events(rows, *columns, where="Quantity > 0", features=["Quantity", "revenue"])


def totals(events: Events, per: str, value: str | None = None) -> pd.Series:
    column = events.features[:, events.schema.feature_names.index(value)] if value else 1
    return events.to_frame().assign(total=column).groupby(per)["total"].sum()


def boosted_trees(events: Events, cut: int, length: int, seed: int) -> pd.Series:
    """LightGBM on recency, frequency and spend, trained for this horizon at four earlier cuts."""
    import lightgbm

    def described(time: int) -> pd.DataFrame:
        past = events.until(time)
        ages = past.to_frame().assign(age=(time - past.time) / length).groupby("src")["age"]
        return ages.agg(["min", "max", "nunique"]).assign(spend=totals(past, "src", "revenue"))

    month = events.schema.clock.duration("30d")
    cuts = [cut - length - back * month for back in range(4)]
    rows = list(map(described, cuts))
    buyers = (totals(events.between(time, time + length), "src").index for time in cuts)
    labels = np.concatenate([part.index.isin(ids) for part, ids in zip(rows, buyers, strict=True)])
    options = {"objective": "binary", "num_leaves": 8, "learning_rate": 0.03, "verbose": -1}
    trees = lightgbm.train(options | {"seed": seed}, lightgbm.Dataset(pd.concat(rows), labels), 200)
    return pd.Series(trees.predict(now := described(cut)), now.index)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--period", choices=list(_CUTS), default="test")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    cdnow_cut, far, retail_cut = _CUTS[args.period]
    table = Table(
        *("Log", "Fitted for", "Asked for", "Of each", "Total of", "RMSE", "Total over true"),
        *("Active, forecast", "Active, true", "AUC", "LightGBM's AUC", "In range"),
    )

    def measure(name: str, events: Events, cut: str, fitted: str, questions: list[tuple]) -> None:
        history = events.until(events.schema.clock.instant(cut))
        model = Forecaster(horizon=fitted, seed=args.seed).fit(history)
        for horizon, per, value in questions:
            said, (start, end) = model.activity(per, horizon, value), model.window(horizon=horizon)
            came, ids = totals(events.between(start, end), per, value), said["id"]
            true, active = came.reindex(ids, fill_value=0).to_numpy(), ids.isin(came.index)
            peer = "-"
            if (name, per, value) == ("Online Retail", "src", None):
                trees = boosted_trees(events, start, end - start, args.seed)
                peer = f"{roc_auc_score(active, trees[ids]):.3f}"
            table.add(
                *(name, fitted, horizon, per, value or "events"),
                f"{np.sqrt(np.mean((said['expected'] - true) ** 2)):.3f}",
                f"{said['expected'].sum() / true.sum():.2f}",
                *(round(said["probability"].sum()), int(active.sum())),
                *(f"{roc_auc_score(active, said['probability']):.3f}", peer),
                f"{np.mean((said['low'] <= true) & (true <= said['high'])):.1%}",
            )

    for fitted, values in ("21d", [None]), ("28d", [None, "dollars"]), ("91d", [None]):
        measure("CDNOW", cdnow(args.data), cdnow_cut, fitted, [(far, "src", v) for v in values])
    questions = [(horizon, "src", None) for horizon in ("7d", "30d", "90d")]
    questions += [("30d", "src", "revenue"), *(("30d", "dst", v) for v in (None, "Quantity"))]
    measure("Online Retail", retail(args.data), retail_cut, "30d", questions)


if __name__ == "__main__":
    main()
