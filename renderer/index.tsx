import "./styles/theme.css";
import "./styles/controls.css";
import "./styles/components.css";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { App } from "./App.tsx";
import { BrowserFrame } from "./browser/BrowserFrame.tsx";
import { reopenAfterReload } from "./browser/reopening.ts";
import { isServed } from "./client.ts";
import { watchDisk } from "./store/disk-changes.ts";
import { listenToHost } from "./store/host-events.ts";
import { VIEWS } from "./views/index.ts";

listenToHost(VIEWS);
watchDisk();
if (isServed) reopenAfterReload();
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
