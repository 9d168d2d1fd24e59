"""The leased `w3` must behave as web3's defaults do over HTTP."""

import random

import pytest
from gatewright.engines.chain.controls import Chain
from gatewright.engines.chain.wire import SHORTCUTS
from web3 import Web3
from web3._utils.method_formatters import get_request_formatters
from web3.middleware import SignAndSendRawMiddlewareBuilder, Web3Middleware

TARGET = Web3.to_checksum_address("0x" + "ab" * 20)
STORES = "0x60015f55"
CUSTOM_ERROR = "0x63deadbeef60e01b5f5260045ffd"
PANIC = "0x634e487b7160e01b5f52601160045260245ffd"
REASON = "0x6308c379a060e01b5f5260206004526002602452616e6f60f01b60445260645ffd"


def mined(w3, sent):
    transaction, receipt = w3.eth.get_transaction(sent), w3.eth.wait_for_transaction_receipt(sent, poll_latency=0.01)
    return sent, transaction.gas, transaction.maxFeePerGas, receipt.gasUsed, receipt.status, type(receipt)


def send(**fields):
    return lambda w3, _: mined(w3, w3.eth.send_transaction({"from": w3.eth.accounts[0], "to": TARGET, **fields}))


def signed(w3, chain):
    account = w3.eth.account.from_key(chain.private_key(w3.eth.accounts[2]))
    w3.middleware_onion.inject(SignAndSendRawMiddlewareBuilder.build(account), layer=0)
    return mined(w3, w3.eth.send_transaction({"from": account.address, "to": TARGET}))


def by_strategy(w3, _):
    w3.eth.set_gas_price_strategy(lambda *_: 7 * 10**9)
    return w3.eth.get_transaction(w3.eth.send_transaction({"from": w3.eth.accounts[0], "to": TARGET})).gasPrice


def batched(w3, _):
    with w3.batch_requests() as batch:
        batch.add(w3.eth.get_code(TARGET))
        batch.add(w3.eth.get_block(0))
        return batch.execute()


def after_a_new_chain_id(w3, chain):
    before = w3.eth.chain_id
    chain.rpc("anvil_setChainId", 9)
    return before, w3.eth.chain_id


CASES = {
    "estimated gas": (STORES, send(), "AttributeDict"),
    "reason": (REASON, send(), "execution reverted: no"),
    "custom error": (CUSTOM_ERROR, send(), "ContractCustomError"),
    "panic": (PANIC, lambda w3, _: w3.eth.call({"to": TARGET}), "ContractPanicError"),
    "mined revert": (REASON, send(gas=50_000), "AttributeDict"),
    "too poor": (STORES, send(value=10**30, gas=50_000), "Insufficient funds"),
    "right chain id": (STORES, send(chainId=31337), "AttributeDict"),
    "wrong chain id": (STORES, send(chainId=1), "Web3ValidationError"),
    "lower case": (STORES, send(to=TARGET.lower()), "InvalidAddress"),
    "ens name": (STORES, send(to="vault.eth"), ""),
    "gas price strategy": (STORES, by_strategy, "7000000000"),
    "only a tip": (STORES, send(maxPriorityFeePerGas=5), "2000000005"),
    "no tip": (STORES, send(maxFeePerGas=10**10), "InvalidTransaction"),
    "signed": (STORES, signed, "AttributeDict"),
    "batch": (STORES, batched, "gasLimit"),
    "chain id": (STORES, after_a_new_chain_id, "(31337, 9)"),
}


@pytest.mark.parametrize("name", CASES)
def test_it_gives_what_web3s_defaults_give(lease, name):
    code, act, expected = CASES[name]
    outcomes = []
    for w3 in (lease.web3(), Web3(Web3.HTTPProvider(lease.url))):
        lease.reset()
        Chain(lease).set_code(TARGET, code)
        try:
            outcomes.append(repr(act(w3, Chain(lease))))
        except Exception as error:
            outcomes.append(f"{type(error).__name__} {getattr(error, 'message', error)}")
    assert outcomes[0] == outcomes[1]
    assert expected in outcomes[0]


def test_a_transaction_and_a_read_never_ask_for_the_chain_id_and_the_receipt_is_there_at_once(lease, monkeypatch):
    w3, methods, exchange = lease.web3(), [], lease.exchange
    monkeypatch.setattr(lease, "exchange", lambda text, calls: methods.append(calls[0][0]) or exchange(text, calls))
    w3.eth.get_transaction_receipt(w3.eth.send_transaction({"from": lease.accounts[0], "to": TARGET}))
    w3.eth.call({"to": TARGET})
    assert "eth_chainId" not in methods and len(methods) <= 5


@pytest.mark.parametrize(
    ("method", "endings"),
    [
        ("eth_call", [["latest"], [5], ["latest", {}]]),
        ("eth_estimateGas", [[], ["latest"], [5]]),
        ("eth_sendTransaction", [[]]),
    ],
)
def test_a_shortcut_gives_what_web3s_formatters_give_or_nothing(method, endings):
    chance, taken = random.Random(method), 0
    plain = {"from": TARGET, "to": TARGET, "data": "0x00ab", "value": 0, "gas": 7, "nonce": 2**256, "chainId": 1}
    plain |= dict.fromkeys(["gasPrice", "maxFeePerGas", "maxPriorityFeePerGas"], 10**9)
    odd = [None, "", "0x", "0xabc", "0xAB", "ab", "0x00\n", b"", bytes(20), -1, 1.0, True, "a.eth", [], *plain.values()]
    odd += [TARGET.lower(), TARGET[2:], TARGET.replace("0x", "0X")]
    for _ in range(600):
        fields = {name: plain[name] for name in chance.sample(list(plain), chance.randrange(5))}
        fields |= {chance.choice([*plain, "type", "input"]): chance.choice(odd) for _ in range(chance.randrange(2))}
        params = [fields, *chance.choice(endings)]
        if quick := SHORTCUTS[method](*params):
            taken += 1
            assert quick == list(get_request_formatters(method)(params))
    assert 50 < taken < 500


def test_a_plain_transaction_takes_the_shortcuts_and_middleware_sees_what_it_usually_does(lease, monkeypatch):
    def requests(w3):
        seen = []

        class Recorder(Web3Middleware):
            def request_processor(self, method, params):
                seen.append((method, params))
                return method, params

        lease.reset()
        w3.middleware_onion.add(Recorder)
        plain = {"from": lease.accounts[0], "to": TARGET, "data": "0x01"}
        w3.eth.wait_for_transaction_receipt(w3.eth.send_transaction(plain), poll_latency=0.01)
        w3.eth.call(plain)
        return {method: params for method, params in seen if method in SHORTCUTS}

    usual = requests(Web3(Web3.HTTPProvider(lease.url)))
    monkeypatch.setattr("web3._utils.rpc_abi.map_abi_data", None)
    assert requests(lease.web3()) == usual and usual.keys() == SHORTCUTS.keys()


def test_the_controls(lease):
    w3, chain = lease.web3(), Chain(lease)
    assert lease.accounts == w3.eth.accounts
    start = chain.timestamp
    chain.warp(100)
    chain.warp(to=start + 500)
    assert [w3.eth.get_block(number).timestamp - start for number in (1, 2)] == [100, 500]
    chain.fund(TARGET, 10**18)
    chain.automine(False)
    w3.eth.send_transaction({"from": chain.impersonate(TARGET), "to": lease.accounts[1]})
    assert w3.eth.get_transaction_count(TARGET) == 0
    chain.mine(3)
    assert (w3.eth.get_transaction_count(TARGET), chain.block_number) == (1, 5)
    chain.stop_impersonating(TARGET)
    assert TARGET not in w3.eth.accounts
    chain.set_code(TARGET, b"\x60\x01")
    with chain.isolated():
        chain.set_storage(TARGET, b"\x01", "0xff")
        assert w3.to_int(w3.eth.get_storage_at(TARGET, 1)) == 255
    assert (w3.eth.get_code(TARGET), w3.to_int(w3.eth.get_storage_at(TARGET, 1))) == (b"\x60\x01", 0)
    with pytest.raises(ValueError, match="whole number"):
        chain.fund(TARGET, 1e18)
    with pytest.raises(KeyError, match=r"no `vault`.*deploy"):
        lease.deployment["vault"]
