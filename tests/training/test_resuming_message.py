import logging

import fastcbow
from tests.samples import topic_lines


def test_resuming_a_finished_run_says_so(tmp_path, caplog):
    options = {"preset": "classic", "sample": 0, "workers": 1, "checkpoint": tmp_path, "resume": True}
    fastcbow.train(topic_lines(500), **options)
    with caplog.at_level(logging.INFO, "fastcbow"):
        fastcbow.train(topic_lines(500), **options)
    assert "The checkpoint's training had already finished." in caplog.messages
    assert "Resuming at" not in caplog.text
