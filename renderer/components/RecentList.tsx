import type { RecentDataset } from "../../main/contract/host.ts";
import { visible } from "../../main/presentation/wording.ts";
import { openRecent } from "../store/open-paths.ts";
import { clearRecent } from "../store/recent.ts";

export function RecentList({ recent }: { recent: RecentDataset[] }) {
  if (recent.length === 0) return null;
  return (
    <section className="recent" aria-label="Recent datasets">
      <header className="actions">
        <h2 className="muted">Recent</h2>
        <button type="button" className="link push" onClick={clearRecent}>
          Clear
        </button>
      </header>
      {recent.map((dataset) => {
        const paths = visible(dataset.paths.join("\n"));
        return (
          <button key={paths} type="button" className="quiet" title={paths} onClick={() => void openRecent(dataset)}>
            <bdi className="clipped">{visible(dataset.name)}</bdi>
            <span className="clipped recent-path">
              <bdi>{visible(dataset.paths[0] ?? "")}</bdi>
            </span>
          </button>
        );
      })}
    </section>
  );
}
