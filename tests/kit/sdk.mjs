// Calls the built TypeScript SDK for sdks.py.
import { connect, load, serve } from "./lines.mjs";

await serve(async ({ name, url, args }) => {
  if (!url) return load("@example/vault-sdk/preview")[name](...args);
  const sdk = load("@example/vault-sdk");
  try {
    return await sdk[name](connect(url), ...args);
  } catch (error) {
    if (error instanceof sdk.VaultError) return { refused: error.reason };
    throw error;
  }
});
