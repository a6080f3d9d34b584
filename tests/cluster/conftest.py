import warnings

import pytest

from tests.samples import topic_lines, write_lines

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="session")
def start_cluster():
    def start(workers):
        with warnings.catch_warnings():
            # Even without a dashboard, a scheduler serves HTTP, and warns if another has its usual port.
            warnings.filterwarnings("ignore", "Port 8787")
            return distributed.LocalCluster(
                n_workers=workers,
                threads_per_worker=1,
                processes=True,
                host="127.0.0.1",
                dashboard_address=None,
            )

    # Dask gives a worker up for good if it is missing this long after a death, as when the next test has killed it too.
    with dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"}):
        yield start


@pytest.fixture(scope="module")
def client(start_cluster):
    with start_cluster(2) as cluster, distributed.Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture
def topics(tmp_path):
    return write_lines(tmp_path / "topics.txt", topic_lines(4000))
