import { existsSync, readFileSync } from "node:fs";
import { findExecutable, locateProgram, type Program } from "./programs.js";

/** The same engine without the window around it, which is half of what a new tab costs. Ubuntu has no package of it. */
const SHELL = "chromium-headless-shell";
const onDebian =
  existsSync("/etc/os-release") && /^ID=debian$/m.test(readFileSync("/etc/os-release", "utf8"));

export const CHROMIUM: Program = {
  name: "Chromium",
  apt: onDebian ? SHELL : "chromium",
  brew: "google-chrome",
  find: () =>
    findExecutable(
      [SHELL, "chromium", "chromium-browser", "google-chrome", "Chromium", "Google Chrome"],
      [
        "/Applications/Chromium.app/Contents/MacOS",
        "/Applications/Google Chrome.app/Contents/MacOS",
        "/usr/bin",
      ],
    ),
};

/** A path for Playwright's `executablePath`. Installs Chromium if it must. */
export function findChromium(): Promise<string> {
  return locateProgram(CHROMIUM);
}
