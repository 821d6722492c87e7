"""The tools that a user would pick instead, each tuned as its manual advises."""

from bench.peers import apitap, dlt, duckdb, ingestr, pgcopydb, pgloader, sling

# The likeliest winners come first, since the fastest run so far sets the others' time limit.
PEERS = [module.PEER for module in (apitap, pgcopydb, duckdb, ingestr, dlt, pgloader, sling)]
