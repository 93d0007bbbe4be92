from tests.support.processes import result_of


def test_solutions_work_in_a_real_browser(tmp_path):
    names = ["shop.checkout-2", "shop.account-3", "shop.spent-2", "shop.impossible-4"]
    result = result_of("run", *names, "--agent", "oracle", "--no-screenshots", "--out", tmp_path)
    assert [episode["outcome"] for episode in result["episodes"]] == ["passed"] * 4
    assert all(episode["details"]["metrics"]["operations"] > 1 for episode in result["episodes"])


def test_two_cart_tasks_as_ab_ba_and_at_once_give_the_same_verdicts(tmp_path):
    def verdicts(names, concurrency):
        options = ["--concurrency", concurrency, "--no-screenshots", "--out", tmp_path]
        episodes = result_of("run", *names, "--agent", "oracle", *options)["episodes"]
        assert [episode["task_name"] for episode in episodes] == names
        return {e["task_name"]: (e["outcome"], e["details"]["metrics"]) for e in episodes}

    a, b = "shop.compare-1", "shop.cheapest-1"
    first = verdicts([a, b], 1)
    assert {outcome for outcome, _ in first.values()} == {"passed"}
    assert first == verdicts([b, a], 1) == verdicts([a, b], 2)
