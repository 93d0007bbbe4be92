// Sends the page's commands to the server, and receives the cells to show.
//
// Requests never wait for one another, so whoever waits for the page's requests to end has seen
// every change saved. Each repeats the unanswered commands, and the server skips those it has done.
const TYPING_PAUSE_MS = 40;
const page = Math.random().toString(36).slice(2);

export class Server {
  corner = { top: 1, left: 1 };
  #unanswered = [];
  #commands = 0;
  #requests = 0;
  #timer = null;

  constructor(onView, onProblem) {
    this.onView = onView;
    this.onProblem = onProblem;
  }

  newDraft() {
    return `${page}-${++this.#commands}`;
  }

  send(command, { typing = false } = {}) {
    this.onProblem("");
    if (command.draft && this.#unanswered.at(-1)?.draft === command.draft) this.#unanswered.pop();
    this.#unanswered.push({ ...command, number: ++this.#commands });
    clearTimeout(this.#timer);
    if (typing) this.#timer = setTimeout(() => this.refresh(), TYPING_PAUSE_MS);
    else this.refresh();
  }

  async refresh() {
    const request = ++this.#requests;
    const last = this.#commands;
    const body = JSON.stringify({ page, commands: this.#unanswered, ...this.corner });
    try {
      const response = await fetch("/exchange", { method: "POST", body });
      const answer = await response.json();
      this.#unanswered = this.#unanswered.filter(({ number }) => number > last);
      if (answer.problem) this.onProblem(answer.problem);
      if (request !== this.#requests || this.#unanswered.length) return;
      if (response.ok) this.onView(answer);
      else if (JSON.parse(body).commands.length) this.refresh();
    } catch {
      this.onProblem("The server cannot be reached. Changes will be sent again with the next one.");
    }
  }
}
