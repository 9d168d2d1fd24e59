// For an import by relative path. The types are CommonJS so that both kinds of package can import them.
export * from "./api.cjs";
