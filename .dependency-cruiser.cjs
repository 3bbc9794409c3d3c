// A folder may import only from the layers below its own.
const layers = [
  ["cli"],
  ["server", "mcp", "testing"],
  ["engine"],
  ["runs", "evaluate"],
  ["advisor"],
  ["loop"],
  ["providers", "ledger", "memory", "keys", "tools"],
  ["dialects", "models", "store"],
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
    { name: "no-cycles", severity: "error", from: {}, to: { circular: true } },
  ],
  options: { doNotFollow: { path: "node_modules" }, tsPreCompilationDeps: true },
};
