"""npm tarballs in TypeScript, Node and Solidity consumers."""
