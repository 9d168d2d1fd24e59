"""What the vault does with a deposit and a redemption. Every SDK is held to these; none is imported here."""

from gatewright.differential import Amount, Case, Executed, Mode, Operation, World

DOLLAR = 10**6
BALANCE = 400_000 * DOLLAR
DAY = 86_400


def view(world: World, signature: str, *args: object) -> int:
    return int(world.read(world.deployment["vault"], signature, *args))


def fund(world: World, assets: int) -> None:
    """Give the user `assets` to deposit, and the vault an odd share price, so that rounding shows."""
    vault, asset, user = world.deployment["vault"], world.deployment["asset"], world.accounts[1]
    world.send(asset, "mint(address,uint256)", user, assets + 1_000 * DOLLAR)
    world.send(asset, "approve(address,uint256)", vault, 2**256 - 1, sender=user)
    world.send(vault, "deposit(uint256,address)", 1_000 * DOLLAR, user, sender=user)
    world.send(asset, "mint(address,uint256)", vault, 33_333_331)


def raise_the_price(world: World) -> None:
    world.send(world.deployment["feed"], "setPrice(int256)", 3 * 10**8 + 7)


def room(world: World) -> int:
    price = world.read(world.deployment["feed"], "latestRoundData()(uint80,int256)")[1]
    return int(view(world, "CAP()(uint256)") * DOLLAR // price) - view(world, "totalAssets()(uint256)")


def stop_the_feed(world: World) -> None:
    world.send(world.deployment["feed"], "setUpdatedAt(uint256)", world.timestamp)


PAUSED = Mode(
    "paused",
    lambda world: world.send(world.deployment["vault"], "pause()"),
    holds=lambda world: world.read(world.deployment["vault"], "paused()(bool)"),
)


class Deposit(Operation):
    modes = (
        Mode("normal", weight=2),
        PAUSED,
        Mode("near-cap", raise_the_price, holds=lambda world: room(world) < BALANCE, weight=2),
        Mode("ageing-price", stop_the_feed),
    )

    def scene(self, world: World) -> None:
        fund(world, BALANCE)

    def inputs(self, world: World) -> dict[str, Amount]:
        minimum = view(world, "MIN_DEPOSIT()(uint256)")
        ordinary = (minimum, 50_000 * DOLLAR)
        if world.mode == "ageing-price":
            age = Amount((0, 7_200), {"max age": view(world, "MAX_PRICE_AGE()(uint256)")}, most=2**32)
            return {"assets": Amount(ordinary), "wait": age}
        limit = {"cap": room(world)} if world.mode == "near-cap" else {"balance": BALANCE}
        return {"assets": Amount(ordinary, {"minimum": minimum, **limit})}

    def arrange(self, world: World, case: Case) -> None:
        if "wait" in case:
            world.warp(case["wait"])

    def numbers(self, world: World, case: Case, done: Executed) -> dict[str, int]:
        vault, asset, user = world.deployment["vault"], world.deployment["asset"], world.accounts[1]
        paid = -done.gained(user, asset)
        return {"assets": paid, "shares": done.gained(user, vault), "fee": paid - done.gained(vault, asset)}


class Redeem(Operation):
    modes = (Mode("normal", weight=5), PAUSED)

    def scene(self, world: World) -> None:
        fund(world, 0)

    def inputs(self, world: World) -> dict[str, Amount]:
        held = view(world, "balanceOf(address)(uint256)", world.accounts[1])
        dust = view(world, "previewWithdraw(uint256)(uint256)", 1)
        return {
            "shares": Amount((10**6, held), {"holding": held, "one asset": dust}),
            "wait": Amount((DAY, 30 * DAY), {"cooldown": view(world, "COOLDOWN()(uint256)")}, most=2**32),
        }

    def arrange(self, world: World, case: Case) -> None:
        world.warp(case["wait"])

    def numbers(self, world: World, case: Case, done: Executed) -> dict[str, int]:
        vault, asset, user = world.deployment["vault"], world.deployment["asset"], world.accounts[1]
        return {"assets": done.gained(user, asset), "shares": -done.gained(user, vault)}
