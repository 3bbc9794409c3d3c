import { createRequire } from "node:module";

const require = createRequire(import.meta.url);

/**
 * Imports a built module, given its path from this folder. `require` reads its hundreds of files without a trip to the
 * thread pool for each, which takes a quarter off a start. Node 21 and 22 before 22.12 can't require an ES module.
 */
export const loadQuickly = async <Module>(path: string): Promise<Module> =>
  process.features.require_module ? require(path) : import(path);
