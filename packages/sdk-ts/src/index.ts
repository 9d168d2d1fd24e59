export { vaultAbi } from "./abi/Vault.js";
export { approve, deposit, type Outcome, type Position, readState, redeem } from "./client.js";
export { TransactionFailedError, toVaultError, VaultError } from "./errors.js";
export { type Preview, previewDeposit, previewRedeem, type Reason, type VaultState } from "./preview.js";
