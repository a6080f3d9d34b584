from fastcbow.cluster.workers import assign_shares


def test_shares_move_only_when_a_worker_leaves_or_one_would_shorten_the_round():
    assert assign_shares(["a", "b", "c"], ["a", "c", "d"]) == ["a", "d", "c"]
    assert assign_shares(["a", "a", "a", "a"], ["a", "b"]) == ["a", "a", "b", "b"]
    assert assign_shares(["a", "b"], ["c", "b", "a"]) == ["a", "b"]
