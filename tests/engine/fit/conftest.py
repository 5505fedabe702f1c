import pytest

from engine.errors import InputError
from engine.fit.fitting import fit
from engine.fit.options import Options
from engine.scenario import load


@pytest.fixture
def fitted(tmp_path):
    """Fits a log given as rows, text or bytes."""

    def run(content, name="log.csv", **options):
        if isinstance(content, list):
            content = "".join(",".join(map(str, row)) + "\n" for row in content)
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return fit(path, Options(**options))

    return run


@pytest.fixture
def refusal(fitted):
    """The message with which a log is refused."""

    def run(content, **options):
        with pytest.raises(InputError) as raised:
            fitted(content, **options)
        return str(raised.value)

    return run


@pytest.fixture
def scenario_of(tmp_path):
    def run(result):
        path = tmp_path / "fitted.toml"
        path.write_text(result.scenario_text, "utf-8")
        return load(path)

    return run
