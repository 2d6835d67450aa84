// Shows an Attempt's events as they come. An agent's words only ever become text nodes.

import { follow } from "./socket.js";

const followed = new WeakSet();
const REPORT = /\n*```agentbox[^]*$/;

function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

class Timeline {
  constructor(container) {
    this.container = container;
    this.seq = 0;
    this.lines = new Map();
    this.passage = null;
  }

  add(event) {
    this.seq = event.seq;
    this.container.dataset.heardAt = event.at;
    if (event.type === "message" || event.type === "thought") this.say(event);
    else if (event.type === "tool_call") this.showToolCall(event);
    else if (event.type === "approval") this.showApproval(event);
    else if (event.type === "plan") this.showPlan(event);
    else if (event.type === "prompt") this.showPrompt(event);
    else if (event.type === "notice") this.append(element("p", "hint", event.text));
  }

  append(node) {
    this.passage = null;
    return this.container.appendChild(node);
  }

  // The line for something that later events update.
  line(key, create) {
    if (!this.lines.has(key)) this.lines.set(key, this.append(create()));
    return this.lines.get(key);
  }

  say({ type, text }) {
    if (this.passage?.type !== type) {
      const node = this.append(element("p", `prose ${type}`));
      this.passage = { type, node, text: "" };
    }
    this.passage.text += text;
    // The report is for the machine. Its summary is shown below the events.
    this.passage.node.textContent = this.passage.text.replace(REPORT, "").trim();
  }

  showToolCall({ id, title, status, detail, output }) {
    const line = this.line(`tool ${id}`, () => element("details", "tool"));
    const summary = element("summary", "", title || "Tool call");
    summary.append(element("span", status === "failed" ? "error" : "dim", ` · ${status.replace("_", " ")}`));
    line.replaceChildren(summary, element("pre", "", [detail, output].filter(Boolean).join("\n\n")));
  }

  showApproval({ id, status, title, answered_by: who }) {
    if (status === "pending" || (status === "allowed" && /^(policy|rule):/.test(who))) return;
    const verdict = status === "expired" ? "Not answered" : `${status[0].toUpperCase()}${status.slice(1)} by ${who}`;
    this.line(`approval ${id}`, () => element("p", "hint")).textContent = `${verdict}: ${title}`;
  }

  showPrompt({ text }) {
    this.append(element("details", "tool")).append(element("summary", "", "Agent-Box prompted again"), element("pre", "", text));
  }

  showPlan({ entries }) {
    const items = entries.map(({ content, status }) => element("li", status === "completed" ? "ticked" : "", content));
    this.line("plan", () => element("ul", "todo")).replaceChildren(...items);
  }
}

export function followAttempts() {
  for (const container of document.querySelectorAll("[data-attempt]")) {
    if (followed.has(container)) continue;
    followed.add(container);
    const timeline = new Timeline(container);
    follow(() => `/ws/attempts/${container.dataset.attempt}/?after=${timeline.seq}`, {
      onFrame: ({ events }) => {
        const page = document.documentElement;
        const wasAtEnd = page.scrollTop > 0 && page.scrollHeight - page.scrollTop - page.clientHeight < 80;
        events.forEach((event) => timeline.add(event));
        if (wasAtEnd) page.scrollTop = page.scrollHeight;
      },
    });
  }
}
followAttempts();
document.addEventListener("live:updated", followAttempts);
