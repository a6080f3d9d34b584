from fastcbow.cluster.workers import rehomed


def test_shares_move_only_when_a_worker_leaves_or_one_would_shorten_the_round():
    assert rehomed(["a", "b", "c"], ["a", "c", "d"]) == ["a", "d", "c"]
    assert rehomed(["a", "a", "a", "a"], ["a", "b"]) == ["a", "a", "b", "b"]
    assert rehomed(["a", "b"], ["c", "b", "a"]) == ["a", "b"]
