import "./browser.css";
import { KeyRound, LoaderCircle } from "lucide-react";
import type { ReactNode } from "react";
import { Banner } from "../components/Banner.tsx";
import { Placeholder } from "../components/Placeholder.tsx";
import { MenuBar } from "./MenuBar.tsx";
import { Picker } from "./Picker.tsx";
import { useBrowser } from "./state.ts";

const NEW_ADDRESS = "Open the whole address that “shardscope serve” printed. Its token is new each time it starts.";
const JOBS_STOPPED = "Its jobs have stopped. To resume one, open its output folder.";
const CHECK_TUNNEL = "If this lasts, check that the SSH tunnel and “shardscope serve” are running.";

/** Gives the app in a browser what Electron gives it on the desktop: a menu bar and file dialogs. */
export function BrowserFrame({ children }: { children: ReactNode }) {
  const { connection, server, choosing } = useBrowser();
  if (!server) {
    return (
      <main className="app">
        {connection === "refused" ? (
          <Placeholder icon={KeyRound} title="This page needs the server's access token" detail={NEW_ADDRESS} />
        ) : (
          <Placeholder waiting icon={LoaderCircle} title="Connecting" detail={CHECK_TUNNEL} />
        )}
      </main>
    );
  }
  return (
    <div className="browser-frame">
      <MenuBar machine={server.machine} />
      {connection === "lost" && (
        <Banner status="warning" title="Reconnecting. Jobs go on if the server still runs." details={[CHECK_TUNNEL]} />
      )}
      {connection === "refused" && (
        <Banner status="error" title="The server has been restarted." details={[NEW_ADDRESS, JOBS_STOPPED]} />
      )}
      {children}
      {choosing && <Picker key={choosing.what} {...choosing} served={server.served} />}
    </div>
  );
}
