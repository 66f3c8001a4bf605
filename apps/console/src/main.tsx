import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { HashRouter } from "react-router";
import { App } from "./app";
import { startSession } from "./session";
import "./styles/base.css";
import "./styles/shell.css";
import "./styles/parts.css";
import "./styles/overview.css";
import "./styles/failures.css";
import "./styles/search.css";
import "./styles/staff.css";
import "./styles/reports.css";
import "./styles/rules.css";
import "./styles/rule-form.css";

startSession();

createRoot(document.getElementById("root") as HTMLElement).render(
  <StrictMode>
    <HashRouter useTransitions={false}>
      <App />
    </HashRouter>
  </StrictMode>,
);
