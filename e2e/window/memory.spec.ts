import { execFileSync } from "node:child_process";
import { statfsSync } from "node:fs";
import { join } from "node:path";
import { greetings, writeShard, writeSparseShard } from "./data.ts";
import { expect, figure, openTab, shardRow, test, verdict } from "./fixture.ts";
import { drop } from "./launch.ts";

const TMPFS = 0x01021994;

test("page cache figures are measured before the scan, after it, and on demand", async ({ page, scratch }) => {
  const warm = writeShard(join(scratch, "set", "a_train_000000.bin"), greetings(2000));
  writeSparseShard(join(scratch, "set", "a_train_000001.bin"), 16_000_000, greetings(1), [1]);
  await drop(page, join(scratch, "set"));
  await expect(verdict(page)).toContainText("checks passed");
  await openTab(page, "Memory");
  if (process.platform === "win32") {
    await expect(figure(page, "In the page cache")).toContainText("unknown");
    return;
  }

  const cells = (file: string) => shardRow(page, file).getByRole("cell");
  const pageSize = Number(execFileSync("getconf", ["PAGESIZE"], { encoding: "utf8" }));
  const pages = Math.ceil((1024 + 400_000) / pageSize);
  await expect(cells("a_train_000000.bin")).toHaveText([/bin/, "100%", "100%", "", `${pages} of ${pages}`]);
  // Nobody had read the hole until the scan did.
  await expect(cells("a_train_000001.bin").nth(1)).toHaveText(/^<?\d{1,2}\.\d+%$/);
  await expect(cells("a_train_000001.bin").nth(2)).toHaveText("100%");

  // Only GNU dd can evict, and a file system in memory has nowhere to evict to.
  if (process.platform !== "linux" || statfsSync(scratch).type === TMPFS) return;
  execFileSync("dd", [`of=${warm}`, "oflag=nocache", "conv=notrunc,fdatasync", "count=0", "status=none"]);
  await page.getByRole("button", { name: "Measure again" }).click();
  await expect(cells("a_train_000000.bin")).toHaveText([/bin/, "100%", "0%", "", `0 of ${pages}`]);
});
