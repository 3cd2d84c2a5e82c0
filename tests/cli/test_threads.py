import pytest


def test_threads_do_not_change_the_answer(bench):
    assert bench.kept("batch", "--threads", 5) == bench.kept("batch")


def test_a_result_records_only_more_than_one_thread(bench):
    for threads, options in ((1, {}), (3, {"threads": 3})):
        _, report = bench.report("--algo", "cpu-tuned", "--data", "deploy", "--threads", threads)
        assert [result["options"] for result in report["results"]] == [options]


@pytest.mark.parametrize("threads", ["0", "-1", "1.5", "2147483648"])
def test_a_bad_thread_count_is_refused(bench, threads):
    assert "--threads" in bench.refusal("apply", "deploy", f"--threads={threads}")
