import "./welcome.css";
import { pathName } from "../../../main/presentation/path-name.ts";
import { visible } from "../../../main/presentation/wording.ts";
import icon from "../../../resources/icon.svg";
import { ServedList } from "../../browser/ServedList.tsx";
import { useBrowser } from "../../browser/state.ts";
import { Banner } from "../../components/Banner.tsx";
import { RecentList } from "../../components/RecentList.tsx";
import { beginMix } from "../../store/mix-sources.ts";
import { choose, forgetWaitingTokenizer, openSample, useOpenPaths } from "../../store/open-paths.ts";
import { openPlayground } from "../../store/playground.ts";
import { useRecent } from "../../store/recent.ts";
import { KINDS } from "./kinds.ts";

const RECENT_SHOWN = 5;

export function Welcome() {
  const tokenizer = useOpenPaths((state) => state.waitingTokenizer);
  const recent = useRecent((state) => state.recent);
  const server = useBrowser((state) => state.server);
  return (
    <>
      {tokenizer !== null && (
        <Banner
          status="note"
          title={`${pathName(tokenizer)} will be the tokenizer for what you open next.`}
          onDismiss={forgetWaitingTokenizer}
        />
      )}
      <div className="welcome">
        <div className="invitation">
          <img src={icon} alt="" width={64} height={64} />
          <h1>{server ? `Open data on ${visible(server.machine)}` : "Drop files or a folder"}</h1>
          <p className="muted">Shardscope shows what a language model will really be trained on.</p>
          <div className="actions">
            <button type="button" className="primary" onClick={() => void choose("files")}>
              Open files…
            </button>
            <button type="button" onClick={() => void choose("folder")}>
              Open folder…
            </button>
            <button type="button" onClick={() => void openSample()}>
              Try the sample corpus
            </button>
            <button type="button" onClick={() => void beginMix()}>
              Mix sets
            </button>
            <button type="button" onClick={openPlayground}>
              Playground
            </button>
          </div>
        </div>
        <ul>
          {KINDS.map(({ Icon, title, detail }) => (
            <li key={title}>
              <h2 className="actions">
                <Icon />
                {title}
              </h2>
              <p className="muted">{detail}</p>
            </li>
          ))}
        </ul>
        {server && <ServedList served={server.served} />}
        <RecentList recent={recent.slice(0, RECENT_SHOWN)} />
      </div>
    </>
  );
}
