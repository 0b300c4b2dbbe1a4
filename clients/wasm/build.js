// Builds dist/: the core, and one script with no imports, since a Worker has no import map.
import { execFileSync } from "node:child_process";
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";

const TARGET = "wasm32-unknown-unknown";
const cargo = (...args) => execFileSync("cargo", args, { stdio: ["ignore", "pipe", "inherit"] });

cargo("build", "--quiet", "--package=stg-wasm", `--target=${TARGET}`, "--profile=wasm");
const { target_directory } = JSON.parse(cargo("metadata", "--format-version=1", "--no-deps"));
buildSync({
  entryPoints: ["src/index.ts"],
  outfile: "dist/index.js",
  bundle: true,
  format: "esm",
  minify: true,
});
copyFileSync(join(target_directory, TARGET, "wasm", "stg_wasm.wasm"), "dist/stg.wasm");
