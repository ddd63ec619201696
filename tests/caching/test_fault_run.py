from tests.bench import faults


def test_a_short_fault_run_finds_no_stale_or_torn_read():
    ledger = faults.run(reads=10_000, pause=1.2, max_seconds=120)
    assert ledger.faults == {}
    assert ledger.counts["reads"] >= 10_000 and ledger.counts["writes"] > 20 and ledger.counts["from process"] > 1000
