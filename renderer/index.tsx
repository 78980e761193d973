import "./styles/theme.css";
import "./styles/controls.css";
import "./styles/components.css";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { App } from "./App.tsx";
import { followAddress } from "./browser/address.ts";
import { BrowserFrame } from "./browser/BrowserFrame.tsx";
import { isServed } from "./client.ts";
import { watchDisk } from "./store/disk-changes.ts";
import { restoreHistory } from "./store/history.ts";
import { listenToHost } from "./store/host-events.ts";
import { takeEarlierHistory } from "./store/reload.ts";
import { VIEWS } from "./views/index.ts";

listenToHost(VIEWS);
watchDisk();
const earlier = takeEarlierHistory();
if (isServed) followAddress(earlier);
else if (earlier) void restoreHistory(earlier);
const root = document.getElementById("root");
if (root) {
  createRoot(root).render(
    <StrictMode>
      {isServed ? (
        <BrowserFrame>
          <App />
        </BrowserFrame>
      ) : (
        <App />
      )}
    </StrictMode>,
  );
}
