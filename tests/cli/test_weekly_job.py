"""A shop's week, through the command line alone."""

from pathlib import Path

import pandas as pd

import linkcast as lc


def test_fit_update_and_forecast_among_the_products_in_stock(run, orders):
    Path("shop.linkcast").unlink()
    orders = orders.assign(Quantity=1)
    returns = orders.sample(20, random_state=0).assign(Quantity=-1, product="refund")
    log = pd.concat([orders, returns])
    log[log.date <= "2024-02-25"].to_csv("history.csv", index=False)
    run(
        "forecast history.csv --horizon 7d --where 'Quantity > 0' --epochs 1 --no-backtest "
        "--save shop.linkcast"
    )

    # The export overlaps the history, and holds a late row and a new customer.
    extra = [(orders.customer[0], "nori", "2024-02-01", 1), ("Newcomer", "honey", "2024-03-02", 1)]
    extra = pd.DataFrame(extra, columns=log.columns).astype({"date": log.date.dtype})
    pd.concat([log[log.date >= "2024-02-19"], extra]).to_csv("export.csv", index=False)
    told = run("update shop.linkcast export.csv").stdout
    assert f"Added {(orders.date > '2024-02-25').sum() + 2:,} events: 1 late" in told
    assert f"Skipped {orders.date.between('2024-02-19', '2024-02-25').sum():,}" in told
    assert "Added 0 events" in run("update shop.linkcast export.csv").stdout
    assert len(lc.load("shop.linkcast").history) == len(orders) + 2

    stock = set(orders["product"].unique()[:12])
    Path("stock.txt").write_text("\n".join(stock))
    ask = "forecast shop.linkcast --as-of 2024-03-04 --destinations stock.txt -k 4"
    assert "up to and including 2024-03-11" in run(f"{ask} --out customers.csv").stdout
    run(f"{ask} --per dst --out products.csv")
    by_customer, by_product = pd.read_csv("customers.csv"), pd.read_csv("products.csv")
    assert set(by_customer.dst) <= stock
    assert by_customer.src.value_counts().to_dict() == dict.fromkeys(
        [*orders.customer, "Newcomer"], 4
    )
    assert by_product.dst.value_counts().to_dict() == dict.fromkeys(stock, 4)
    both = by_customer.merge(by_product, on=["src", "dst"])
    assert len(both) > 10
    assert (both.probability_x - both.probability_y).abs().max() < 1e-4

    run("embeddings shop.linkcast --out nodes.parquet")
    assert {"Newcomer", "honey"} <= set(pd.read_parquet("nodes.parquet").id)
