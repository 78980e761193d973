import "./styles/theme.css";
import "./styles/controls.css";
import "./styles/components.css";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { App } from "./App.tsx";
import { listenToHost } from "./store/desktop.ts";
import { VIEWS } from "./views/index.ts";

listenToHost(VIEWS);
const root = document.getElementById("root");
if (root) {
  createRoot(root).render(
    <StrictMode>
      <App />
    </StrictMode>,
  );
}
