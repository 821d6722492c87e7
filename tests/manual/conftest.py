import pytest

pytest.register_assert_rewrite("manual.page", "manual.examples")

from exports.api import Api  # noqa: E402
from harness.certificates import Authority  # noqa: E402
from harness.databases import database_on  # noqa: E402
from manual import shop  # noqa: E402
from manual.page import Page  # noqa: E402
from sync.conftest import log_server  # noqa: E402, F401


@pytest.fixture
def page(request, log_server, new_database, rowhaul):  # noqa: F811
    path, engine = request.param
    source = new_database(engine) if engine == "sqlite" else database_on(log_server(engine))
    shop.fill(source)
    warehouse = database_on(log_server("postgres"))
    followed = Page(path, rowhaul, source, warehouse)
    yield followed
    followed.close()
    rowhaul.kill_all()
    warehouse.drop()
    source.drop()


@pytest.hookimpl(wrapper=True)
def pytest_pyfunc_call(pyfuncitem):
    result = yield
    if followed := pyfuncitem.funcargs.get("page"):
        left = "\n".join(map(str, followed.waiting))
        assert not left, f"the test left these examples out:\n{left}"
    return result


@pytest.fixture
def api(page, tmp_path_factory):
    """What the examples call https://pricing.example."""
    folder = tmp_path_factory.mktemp("tls")
    authority = Authority(folder, "authority")
    with Api(authority.issue(folder, "api")) as mock:
        page.stand_ins["https://pricing.example"] = mock.url.removesuffix("/load")
        page.environment["SSL_CERT_FILE"] = str(authority.certificate)
        yield mock
