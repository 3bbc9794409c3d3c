import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "../../core/environment.ts";
import { Fault, messageOf } from "../../core/fault.ts";
import type { Headers } from "../../core/request.ts";
import { IN_MEMORY } from "../../store/sqlite.ts";
import { bearerIn } from "../access.ts";

/** `CONFEREE_ADMIN_TOKEN`, else the token in the data folder, which is made on first use. */
export function adminToken(env: Environment, dataDir: string): string {
  const given = env.CONFEREE_ADMIN_TOKEN?.trim();
  if (given) return given;
  const fresh = `cfa_${randomBytes(24).toString("base64url")}`;
  if (dataDir === IN_MEMORY) return fresh;
  const file = join(dataDir, "admin-token");
  try {
    mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    writeFileSync(file, `${fresh}\n`, { flag: "wx", mode: 0o600 });
  } catch (error) {
    const fix = "Set CONFEREE_ADMIN_TOKEN, or a data_dir that can be written.";
    if (!existsSync(file)) throw new Fault("invalid_config", `Can't write ${file} (${messageOf(error)}). ${fix}`);
  }
  const token = readFileSync(file, "utf8").trim();
  if (!token) throw new Fault("invalid_config", `${file} is empty. Delete it, and a new admin token will be made.`);
  return token;
}

const hashOf = (text: string) => createHash("sha256").update(text).digest();

export function checkAdmin(headers: Headers, token: string): void {
  if (timingSafeEqual(hashOf(bearerIn(headers) ?? ""), hashOf(token))) return;
  throw new Fault(
    "unauthenticated",
    "Send the admin token as a Bearer token. It is CONFEREE_ADMIN_TOKEN, or the file admin-token in data_dir.",
  );
}
