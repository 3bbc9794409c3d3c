import { createRequire } from "node:module";
import { setFlagsFromString } from "node:v8";

const require = createRequire(import.meta.url);

/**
 * Imports a built module, given its path from this folder. `require` reads its hundreds of files without a trip to the
 * thread pool for each, which takes a quarter off a start. Node 21 and 22 before 22.12 can't require an ES module.
 */
export async function loadQuickly<Module>(path: string): Promise<Module> {
  // V8 would spend CPU and 4 MB on optimising Node's module loader, whose work is over by the time that is done.
  setFlagsFromString("--no-turbofan");
  try {
    return process.features.require_module ? require(path) : await import(path);
  } finally {
    setFlagsFromString("--turbofan");
  }
}
