"""Pages that declare facts, and the gate run on them in this process."""

from eth_abi import encode
from eth_hash.auto import keccak
from fork.fake_endpoint import READER, word
from gatewright.gates.facts import gate

ADDRESSES = f'addresses = {{ reader = "{READER}" }}\n'
PRICE = 'Price = { at = "reader", call = "price()(uint256)" }'
PAID = "Paid(address indexed to, uint256 amount)"
PAYMENTS = f'Payments = {{ at = "reader", logs = "{PAID}", from-block = 0, last = 2 }}'


def region(declaration=PRICE, chain="base"):
    return f"<!-- fork.facts/1 {chain}\n{declaration}\n-->\n<!-- /fork.facts -->\n"


def declare(repo, declaration=PRICE):
    return repo.write({"F.md": region(declaration)})


def refresh(repo, *, compare=False, chain=None, **options):
    with repo.run(**options) as run:
        return gate.refresh(run.for_stage("fork.facts"), gate.Orders(chain, compare))


def values(repo):
    """The value of each fact in F.md, by label."""
    rows = (line.split(" | ") for line in repo.read("F.md").splitlines() if line.startswith("| "))
    return {row[0][2:]: row[1] for row in rows}


def returning(kinds, *items):
    return f"0x{encode(kinds, items).hex()}"


def payment(block, amount=1):
    return {
        "address": READER,
        "topics": [f"0x{keccak(b'Paid(address,uint256)').hex()}", word(7)],
        "data": word(amount),
        "blockNumber": hex(block),
        "logIndex": "0x0",
        "transactionHash": word(block),
    }


def serving(logs):
    """An honest `eth_getLogs`."""

    def answer(wanted):
        first, last = int(wanted["fromBlock"], 16), int(wanted["toBlock"], 16)
        return [log for log in logs if first <= int(log["blockNumber"], 16) <= last]

    return answer
