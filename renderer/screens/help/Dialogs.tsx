import "./help.css";
import { version } from "../../../package.json";
import { Prompt } from "../../components/Prompt.tsx";
import { showDialog, useDialog } from "../../store/dialog.ts";
import { Basics } from "./Basics.tsx";
import { LinkPrompt } from "./LinkPrompt.tsx";
import { Shortcuts } from "./Shortcuts.tsx";

const close = (): void => showDialog(null);

function About() {
  return (
    <p className="muted">
      Version {version}, under the MIT licence. Shardscope tokenizes, browses and validates the shards that language
      models are trained on.
    </p>
  );
}

const HELP = {
  basics: { title: "Getting started", Body: Basics, wide: true },
  shortcuts: { title: "Keyboard shortcuts", Body: Shortcuts, wide: true },
  about: { title: "About Shardscope", Body: About },
};

export function Dialogs() {
  const { dialog } = useDialog();
  if (dialog === null) return null;
  if (dialog === "open-link") return <LinkPrompt onClose={close} />;
  const { Body, ...props } = HELP[dialog];
  return (
    <Prompt key={dialog} {...props} action="Close" onClose={close}>
      <Body />
    </Prompt>
  );
}
