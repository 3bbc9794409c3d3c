// A folder may import only from the layers below its own.
const layers = [
  ["cli"],
  ["evaluate"],
  ["server", "mcp", "hook", "testing", "library"],
  ["api"],
  ["engine"],
  ["config"],
  ["runs"],
  ["advisor"],
  ["loop"],
  ["providers", "ledger", "memory", "keys", "tools", "webhooks"],
  ["clients"],
  ["dialects", "models", "store", "redact"],
  ["reuse"],
  ["core"],
];

const downwardOnly = layers.flatMap((layer, depth) =>
  layer.map((folder) => ({
    name: `${folder}-imports-downward`,
    severity: "error",
    from: { path: `^src/${folder}/` },
    to: { path: "^src/", pathNot: `^src/(${[folder, ...layers.slice(depth + 1).flat()].join("|")})/` },
  })),
);

module.exports = {
  forbidden: [
    ...downwardOnly,
    {
      name: "dialects-stay-apart",
      severity: "error",
      from: { path: "^src/dialects/([^/]+)/" },
      to: { path: "^src/dialects/[^/]+/", pathNot: "^src/dialects/$1/" },
    },
    // The engine's parts name its type, which loads nothing.
    {
      name: "no-cycles",
      severity: "error",
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ["type-only"] } },
    },
  ],
  options: { doNotFollow: { path: "node_modules" }, tsPreCompilationDeps: true },
};
