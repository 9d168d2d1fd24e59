"""The deployed vault, by its signatures. It borrows nothing from an SDK, since it is their judge."""

from web3.exceptions import ContractCustomError

from kit.model import DAY, DOLLAR, Moved, State

REASONS = {
    "EnforcedPause()": "PAUSED",
    "BelowMinimum(uint256,uint256)": "BELOW_MINIMUM",
    "InvalidPrice(int256)": "INVALID_PRICE",
    "StalePrice(uint256)": "STALE_PRICE",
    "CapExceeded(uint256,uint256)": "CAP_EXCEEDED",
    "ZeroShares()": "ZERO_SHARES",
    "ERC20InsufficientAllowance(address,uint256,uint256)": "INSUFFICIENT_ALLOWANCE",
    "ERC20InsufficientBalance(address,uint256,uint256)": "INSUFFICIENT_BALANCE",
    "CoolingDown(uint256)": "COOLING_DOWN",
    "ERC4626ExceededMaxRedeem(address,uint256,uint256)": "INSUFFICIENT_SHARES",
    "ZeroAssets()": "ZERO_ASSETS",
}
_STATE_TYPES = [{"paused": "bool", "price": "int256"}.get(name, "uint256") for name in State._fields]


class Contract:
    def __init__(self, w3, chain, accounts, deployment):
        self.w3, self.chain = w3, chain
        self.owner, self._account, self._other = accounts[:3]
        self.vault, self.asset, self.feed = (deployment[name] for name in ("vault", "asset", "feed"))
        self.treasury = self.read(self.vault, "TREASURY()", returns="address")
        self._reasons = {w3.keccak(text=error)[:4].to_0x_hex(): reason for error, reason in REASONS.items()}

    def read(self, to, signature, *args, returns="uint256"):
        return self.w3.codec.decode([returns], self.w3.eth.call(self._request(to, signature, *args)))[0]

    def send(self, sender, to, signature, *args):
        request = {**self._request(to, signature, *args), "from": sender, "gas": hex(10**6)}
        assert self.chain.rpc("eth_sendTransactionSync", request)["status"] == "0x1", f"{signature} reverted"

    def assets_of(self, account):
        return self.read(self.asset, "balanceOf(address)", account)

    def shares_of(self, account):
        return self.read(self.vault, "balanceOf(address)", account)

    def state_of(self, account):
        return State(*self.read(self.vault, "stateOf(address)", account, returns=f"({','.join(_STATE_TYPES)})"))

    def mint(self, account, assets):
        """Minted to the vault, they are its yield."""
        self.send(self.owner, self.asset, "mint(address,uint256)", account, assets)

    def answers(self, state, requests):
        """What the vault does with each `(operation, amount)`, each time starting from `state`."""
        with self.chain.isolated():
            self._bring_about(state)
            assert self.state_of(self._account) == state
            return [self._answer(state, *request) for request in requests]

    def _bring_about(self, state):
        deposits = {self._other: state.unlock_at - 2 * DAY, self._account: state.unlock_at - DAY}
        for holder, time in deposits.items() if state.total_shares else ():
            self.mint(holder, 1_000 * DOLLAR)
            self.send(holder, self.asset, "approve(address,uint256)", self.vault, 1_000 * DOLLAR)
            self.chain.set_next_timestamp(time)
            self.send(holder, self.vault, "deposit(uint256,address)", 1_000 * DOLLAR, holder)
        self.chain.deal(self.asset, self.vault, state.total_assets)
        self.mint(self._account, state.asset_balance)
        self.send(self._account, self.asset, "approve(address,uint256)", self.vault, state.allowance)
        self.send(self.owner, self.feed, "setPrice(int256)", state.price)
        self.send(self.owner, self.feed, "setUpdatedAt(uint256)", state.price_updated_at)
        if state.paused:
            self.send(self.owner, self.vault, "pause()")
        self.chain.warp(to=state.timestamp)

    def _answer(self, state, operation, amount):
        account = self._account
        call = {
            "deposit": (self.vault, "deposit(uint256,address)", amount, account),
            "redeem": (self.vault, "redeem(uint256,address,address)", amount, account, account),
        }[operation]
        try:
            self.w3.eth.call({**self._request(*call), "from": account})
        except ContractCustomError as error:
            return self._reasons[error.data[:10]]
        # Balances are the measure: a return value or an event could lie.
        with self.chain.isolated():
            fees = self.assets_of(self.treasury)
            self.chain.set_next_timestamp(state.timestamp)
            self.send(account, *call)
            after, sign = self.state_of(account), 1 if operation == "deposit" else -1
            return Moved(
                assets=sign * (state.asset_balance - after.asset_balance),
                shares=sign * (after.share_balance - state.share_balance),
                fee=self.assets_of(self.treasury) - fees,
            )

    def _request(self, to, signature, *args):
        types = signature.partition("(")[2].rstrip(")").split(",") if args else []
        return {"to": to, "data": "0x" + (self.w3.keccak(text=signature)[:4] + self.w3.codec.encode(types, args)).hex()}
