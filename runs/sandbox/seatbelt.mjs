// Prints the shell command with which sandbox-runtime confines a command. The settings come on standard input.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

process.on("uncaughtException", (error) => {
  console.error(error.message);
  process.exit(1);
});

const { SandboxManager } = await import(pathToFileURL(`${process.argv[2]}/sandbox/sandbox-manager.js`));
const { command, settings } = JSON.parse(readFileSync(0, "utf8"));
process.stdout.write(await SandboxManager.wrapWithSandbox(command, "/bin/sh", settings));
