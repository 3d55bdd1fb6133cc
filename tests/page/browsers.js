// Starts the installed browsers, cut off from the network, and makes pages for them.

import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import puppeteer from "puppeteer-core";

const BROWSERS = {
    chromium: {
        commands: ["chromium", "chromium-browser"],
        browser: "chrome",
        args: [
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-gpu",
            "--disable-quic",
            "--disable-sync",
            "--no-first-run",
            "--host-resolver-rules=MAP * ~NOTFOUND",
            ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
        ],
    },
    firefox: {
        commands: ["firefox-esr", "firefox"],
        browser: "firefox",
        env: { ...process.env, MOZ_REMOTE_SETTINGS_DEVTOOLS: "1", MOZ_CRASHREPORTER_DISABLE: "1" },
        extraPrefsFirefox: {
            "network.dns.disabled": true,
            "network.proxy.type": 0,
            "network.captive-portal-service.enabled": false,
            "network.connectivity-service.enabled": false,
            "services.settings.server": "data:,#remote-settings-dummy/v1",
            "app.normandy.enabled": false,
            "datareporting.policy.dataSubmissionEnabled": false,
            "datareporting.healthreport.uploadEnabled": false,
            "toolkit.telemetry.enabled": false,
            "toolkit.telemetry.server": "",
            "media.gmp-manager.updateEnabled": false,
        },
    },
};

export function findBrowser(name) {
    const folders = process.env.PATH.split(path.delimiter);
    const files = BROWSERS[name].commands.flatMap((command) =>
        folders.map((f) => path.join(f, command)),
    );
    return files.find(existsSync);
}

export function launch(name, preferences = {}) {
    const { browser, args, env, extraPrefsFirefox } = BROWSERS[name];
    return puppeteer.launch({
        executablePath: findBrowser(name),
        browser,
        args,
        env,
        extraPrefsFirefox: { ...extraPrefsFirefox, ...preferences },
        defaultViewport: { width: 1280, height: 900 },
    });
}

/** Runs tenure with --html and --json, and returns the JSON. */
export function writePage(tenure, file, args) {
    const options = { maxBuffer: 1 << 28, stdio: ["ignore", "pipe", "pipe"] };
    return JSON.parse(execFileSync(tenure, [...args, "--json", "--html", file], options));
}

export async function showPage(page, file) {
    await page.goto(pathToFileURL(file).href);
    await page.waitForFunction(() =>
        document.querySelector("#report:not([hidden]), body > .notice"),
    );
}
