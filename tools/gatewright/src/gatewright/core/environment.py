"""What a child may see of the shell and of `.env` files, which are read and never changed."""

import io
import os
import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from gatewright.core import secrets
from gatewright.core.errors import UsageError
from gatewright.core.files import read_text
from gatewright.core.run import Run

_ALLOWED = re.compile(
    r"PATH|HOME|USER|LOGNAME|SHELL|TERM|LANG|LC_\w+|TZ|TMPDIR|CI|NO_COLOR|XDG_\w+_(HOME|DIR)"
    r"|(DY)?LD_LIBRARY_PATH|NIX_LD\w*|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|REQUESTS_CA_BUNDLE"
    r"|(CARGO|RUSTUP|JAVA|VOLTA)_HOME|PYENV_ROOT|GATEWRIGHT_(REGISTRIES_ONLY|CACHE_DIR)"
)
_SIGNING_KEY = re.compile(r"PRIV(ATE)?_?KEY|MNEMONIC|SEED_?PHRASE|KEYSTORE|(^|_)PK($|_)|(DEPLOYER|SIGNER)_KEY", re.I)
_KEY_SHAPE = re.compile(r"(0x)?[0-9a-fA-F]{64}")
_ENDPOINT = re.compile(r"(^|_)RPC|RPC($|_)|FORK_URL|NODE_UR[LI]|PROVIDER_UR[LI]|ALCHEMY|INFURA|QUICKNODE", re.I)
_CREDENTIAL = re.compile(r"(^|_)(API_?)?(KEY|TOKEN|SECRET|PASSWORD|PASSPHRASE)($|_)", re.I)
_REGISTRY_LOGIN = re.compile(r"(NPM|YARN|PNPM|BUN|UV|PIP|COREPACK|NODE_AUTH)_", re.I)
_RUNNER_SETTING = re.compile(r"FOUNDRY_|DAPP_|ETH_|FORGE_|PYTEST_(ADDOPTS|PLUGINS)|NODE_OPTIONS")


def ambient(run: Run, folder: Path | None = None) -> dict[str, str]:
    """The root's `.env`, then the one in `folder`, then the shell, each overriding the one before."""
    found = {**_dotenv(run, run.root / ".env"), **_dotenv(run, (folder or run.root) / ".env"), **os.environ}
    run.once(("secrets", folder), lambda: _register_secrets(run, found))
    return found


def for_tests(run: Run, folder: Path | None = None) -> dict[str, str]:
    """The environment of a child that runs the project's code, in the run's lane.

    The live lane gets everything but runner settings. The others get an allow-list, and what the
    configuration adds to it, which is checked: credentials that happen to be present never widen a run.
    """
    outer = ambient(run, folder)
    suite = run.config.suites.get(run.stage)
    wanted = (*run.config.pass_env, *run.settings.pass_env, *(suite.needs_env if suite else ()))
    passed = {name: value for name, value in outer.items() if any(fnmatchcase(name, each) for each in wanted)}
    added = {**passed, **run.config.env, **run.settings.env}
    if run.lane == "live":
        base = {name: value for name, value in outer.items() if not _is_runner_setting(run, name)}
    else:
        base = {name: value for name, value in os.environ.items() if _ALLOWED.fullmatch(name)}
        _verify(run, added)
    ours = {"GATEWRIGHT_SEED": str(run.seed), "GATEWRIGHT_LANE": run.lane, "PYTHON_DOTENV_DISABLED": "1"}
    return {**base, **added, **ours}


def for_installers(run: Run) -> dict[str, str]:
    """The shell's environment, with its proxies and registry logins, but no endpoint and no other key."""
    ambient(run)
    return {
        name: value
        for name, value in os.environ.items()
        if _REGISTRY_LOGIN.match(name) or not (_is_secret(run, name, value) or _RUNNER_SETTING.match(name))
    }


def withheld(run: Run, folder: Path | None = None) -> list[str]:
    """Names that a user may expect a test to see, and that `for_tests` leaves out."""
    expected = {
        name
        for name, value in ambient(run, folder).items()
        if name not in os.environ
        or _RUNNER_SETTING.match(name)
        or _is_endpoint(run, name, value)
        or _SIGNING_KEY.search(name)
    }
    return sorted(expected - for_tests(run, folder).keys())


def blanked(run: Run, folder: Path) -> dict[str, str]:
    """Empty values for the secrets in `.env` files. Whatever loads those files keeps a name that is already set."""
    paths = [path for each in {run.root, folder} for path in each.glob(".env*")] if run.lane != "live" else []
    return {name: "" for path in paths for name, value in _dotenv(run, path).items() if _is_secret(run, name, value)}


def _verify(run: Run, added: Mapping[str, str]) -> None:
    where = f"would reach `{run.stage}`, which is in the {run.lane} lane."
    for name, value in added.items():
        if _is_signing_key(name, value):
            raise UsageError(f"{name} {where}", "Only the live lane sees keys: take it out of `pass-env` and `env`.")
        if name in _endpoint_names(run):
            raise UsageError(f"{name} {where}", "Only the fork cache sees its value: take it out of `pass-env`.")
        keyed = value.startswith(("http", "ws")) and secrets.holds_key(value)
        if run.lane == "hermetic" and (keyed or _is_endpoint(run, name, value)):
            raise UsageError(f"{name} {where}", "Move the tests that need an endpoint to the fork tier.")


def _endpoint_names(run: Run) -> set[str]:
    lists = [chain.url_env for chain in run.config.fork.values()]
    lists += [second.url_env for second in run.config.facts.confirm.values()]
    return {name for names in lists for name in names}


def _is_endpoint(run: Run, name: str, value: str) -> bool:
    return name in _endpoint_names(run) or bool(_ENDPOINT.search(name) and ("://" in value or _CREDENTIAL.search(name)))


def _is_signing_key(name: str, value: str) -> bool:
    return bool(_SIGNING_KEY.search(name) or (_CREDENTIAL.search(name) and _KEY_SHAPE.fullmatch(value)))


def _is_secret(run: Run, name: str, value: str) -> bool:
    return _is_endpoint(run, name, value) or _is_signing_key(name, value) or bool(_CREDENTIAL.search(name))


def _is_runner_setting(run: Run, name: str) -> bool:
    return bool(_RUNNER_SETTING.match(name)) and name not in run.config.live.url_env


def _register_secrets(run: Run, variables: Mapping[str, str]) -> None:
    for name, value in variables.items():
        if (_is_secret(run, name, value) and not value.startswith("/")) or secrets.holds_key(value):
            secrets.register(value)


def _dotenv(run: Run, path: Path) -> dict[str, str]:
    def read() -> dict[str, str]:
        if not path.is_file() or path.suffix in (".example", ".sample", ".template") or path.name == ".envrc":
            return {}
        from dotenv import dotenv_values

        values = dotenv_values(stream=io.StringIO(read_text(path)))
        found = {name: value for name, value in values.items() if value}
        _register_secrets(run, found)  # also those that the shell overrides
        return found

    return run.once((".env", path), read)
